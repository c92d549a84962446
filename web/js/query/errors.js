/** The error below the query editor, with the fixes that one click applies. */

import { getLinePatch } from "../board/line.js";
import { useParsedLine } from "../board/paste.js";
import { useRequest } from "../core/requests.js";
import { getSearchPatch, pushState, state } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { renderInlineCode } from "../ui/controls.js";
import { formatCount } from "../ui/format.js";
import { isHeaderTerm, joinQuery, quoteString, splitQuery } from "./terms.js";

/** @import { ErrorBody } from "../core/replies.js" */

/**
 * Splits `text` at the span of `error`, whose offsets count UTF-8 bytes.
 * @param {string} text @param {ErrorBody} [error]
 */
export function splitAtError(text, error) {
  if (!error?.span) return { prefix: text, underlined: "", suffix: "" };
  const bytes = new TextEncoder().encode(text);
  const decode = (/** @type {number} */ start, /** @type {number} */ end) =>
    new TextDecoder().decode(bytes.subarray(start, end));
  const { start, end } = error.span;
  return { prefix: decode(0, start), underlined: decode(start, end), suffix: decode(end, bytes.length) };
}

/** @param {string} q @param {unknown} label */
const renderFix = (q, label) =>
  html`<button class="fix" @click=${() => pushState(getSearchPatch(q))}>${label}</button>`;

/** Matches a name, an opening or an ECO code that was typed without a header. */
const BARE_TEXT_REGEX = /^\p{L}[\p{L}\p{N}\s_,.:'-]{1,80}$/u;

/** Offers a comparison for the bare term that has the error, if any game matches it. @param {ErrorBody} error */
function renderBareTextFixes(error) {
  const { definitions, terms } = splitQuery(state.q);
  const { underlined } = splitAtError(state.q, error);
  const index = terms.findIndex(
    (term) => BARE_TEXT_REGEX.test(term) && !isHeaderTerm(term) && term.includes(underlined),
  );
  if (index < 0) return [];
  const literal = quoteString(terms[index]);
  const candidates = /^[A-E]\d\d$/i.test(terms[index])
    ? [{ label: "ECO code", term: `eco = ${literal}` }]
    : [
        { label: "Player", term: `player ~ ${literal}` },
        { label: "Opening", term: `opening_name ~ ${literal}` },
      ];
  return candidates.flatMap(({ label, term }) => {
    const count = useRequest("count", { q: term }).data?.count;
    const q = joinQuery({ definitions, terms: terms.with(index, term) });
    return count ? [renderFix(q, html`${label}: <bdi>${terms[index]}</bdi> (${formatCount(count, "game")})`)] : [];
  });
}

/** Offers to put a PGN, or moves without numbers, on the board. */
function renderMovetextFixes() {
  const line = /^\s*(\[\w+\s+"|[a-hN][a-h]?[34]\s+[a-hN])/.test(state.q) ? useParsedLine(state.q).data : undefined;
  if (!line?.moves.length) return [];
  const applyLine = () => pushState({ ...getLinePatch(line), q: "", pane: "board" });
  return [html`<button class="fix" @click=${applyLine}>Play these moves on the board</button>`];
}

/** @param {ErrorBody} error */
export function renderQueryError(error) {
  const fixes = [...renderBareTextFixes(error), ...renderMovetextFixes()];
  if (fixes.length) return html`<span>Did you mean</span>${fixes}`;
  const { prefix, suffix } = splitAtError(state.q, error);
  const replacement = /^(?:did you mean|write) `([^`…]+)`\??$/.exec(error.help ?? "")?.[1];
  const isApplicable = replacement && /^(\w+|".*")$/.test(replacement) && error.span;
  const help = renderInlineCode(error.help ?? "");
  return html`<strong>${renderInlineCode(error.error)}</strong>
    ${isApplicable ? renderFix(prefix + replacement + suffix, help) : error.help ? html`<span>${help}</span>` : nothing}`;
}
