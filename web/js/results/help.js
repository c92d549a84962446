/** The help tab: examples, and the reference of the query language. */

import { useRequest } from "../core/requests.js";
import { scheduleRender } from "../core/scheduler.js";
import { html, nothing } from "../lit.js";
import { renderExamples, runExample } from "../query/examples.js";
import { getInput, renderNotice } from "../ui/controls.js";
import { capitalize } from "../ui/format.js";
import { createResponseView } from "../ui/status.js";

/** @import { Language } from "../core/replies.js" */

/** @typedef {{ code: string, about: string, isQuery: boolean }} Entry */

/** The syntax that the server's table of terms does not describe, as queries that can be run. */
const SYNTAX = {
  "check and capture": "Both at one moment. There are also or and not.",
  "N on d5": "K, Q, R, B, N and P are White's pieces, and lower case is Black's.",
  "[Rr] on a-h7": "Brackets join sets. a-h7, e1-8 and c-f3-6 are ranges of squares.",
  "N attacks q": "The knights that attack the queen. There are also attacked_by and except.",
  "white plays Nf3": "The move played from this position.",
  "castle next castle": "The second follows at once.",
  "castle then gives_mate": "The second follows at any later time.",
  "check then within 4 without capture check": "At most 4 moments later, with no capture in between.",
  "balance <= -3 for 10": "True for 10 moments in a row, which is 5 moves.",
  'player ~ "Lasker Em*"': "~ matches words in any order, * part of a word, and = the whole text.",
  "year in 1900..1950": "Numbers compare with =, !=, <, <=, > and >=, and compute with +, -, * and /.",
  'result in ("1-0", "0-1")': "One of several values.",
  "white fork": "A named pattern, for one side only.",
  "let centre = d-e4-5; count(P on centre) = 2": "A name of your own.",
};

/** @type {Record<string, string>} */
const CATEGORY_HEADINGS = {
  condition: "Conditions",
  set: "Sets of squares",
  number: "Numbers",
  header: "Headers",
  attribute: "Annotations, phase and opening",
  key: "Keys for statistics",
};

const renderResponse = createResponseView("Loading the reference…");
let filterText = "";

/** @param {string} heading @param {Entry[]} entries */
function renderSection(heading, entries) {
  const isVisible = (/** @type {Entry} */ { code, about }) => `${code} ${about}`.toLowerCase().includes(filterText);
  const rows = entries.filter(isVisible).map(({ code, about, isQuery }) => {
    const link = html`<button class="link" title="Run this query"
      @click=${() => runExample({ q: code })}><code>${code}</code></button>`;
    return html`<dt>${isQuery ? link : html`<code>${code}</code>`}</dt><dd>${about}</dd>`;
  });
  return rows.length ? html`<h3>${heading}</h3><dl>${rows}</dl>` : nothing;
}

/** @param {Language} language */
function renderReference({ terms, patterns }) {
  const syntaxEntries = Object.entries(SYNTAX).map(([code, about]) => ({ code, about, isQuery: true }));
  const patternSections = [...Map.groupBy(patterns, ({ group }) => group)].map(([group, members]) =>
    renderSection(
      `Named patterns: ${group}`,
      members.map(({ name, about }) => ({ code: name, about, isQuery: true })),
    ),
  );
  const termSections = [...Map.groupBy(terms, ({ category }) => category)].map(([category, members]) => {
    const entries = members.map((term) => ({ code: term.name + term.arguments, about: term.about, isQuery: false }));
    return renderSection(CATEGORY_HEADINGS[category] ?? capitalize(category), entries);
  });
  const sections = [renderSection("Syntax", syntaxEntries), ...patternSections, ...termSections];
  return sections.some((section) => section !== nothing) ? sections : renderNotice("No word matches.");
}

/** @param {Event} event */
function handleFilterInput(event) {
  filterText = getInput(event).value.trim().toLowerCase();
  scheduleRender();
}

export const renderHelpTab = () =>
  html`<div id="help">
    <h3>Examples</h3>
    ${renderExamples()}
    <h3>The query language</h3>
    <p>
      A game is searched one moment at a time. A moment is a position and the move played from it. A game matches if the
      query is true at any of its moments.
    </p>
    <input id="help-filter" type="search" aria-label="Find a word" placeholder="Find a word" value=${filterText}
      @input=${handleFilterInput} />
    ${renderResponse(useRequest("language"), renderReference)}
  </div>`;
