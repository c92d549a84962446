/** The query editor: debounced search on input, completion of words, and the underline of an error. */

import { isQueryError } from "../core/api.js";
import { useRequest } from "../core/requests.js";
import { scheduleRender } from "../core/scheduler.js";
import { getSearchPatch, pushState, state, updateState } from "../core/state.js";
import { html, live, nothing } from "../lit.js";
import { getElement } from "../ui/controls.js";
import { Listbox, MAX_COMPLETION_COUNT } from "../ui/listbox.js";
import { renderQueryError, splitAtError } from "./errors.js";
import { useTotals } from "./selection.js";
import { normalizeQuotes } from "./terms.js";

/** @import { Language } from "../core/replies.js" */
/** @import { Selection } from "./selection.js" */

const DEBOUNCE_MS = 200;
/** Text that is appended to a query within this time shares its history entry. */
const EDIT_SESSION_TIMEOUT_MS = 1500;

/** The text of the editor while it differs from `state.q`. @type {string | undefined} */
let draft;
let debounceTimer = 0;
/** The time of the last commit, or undefined if Enter or a blur has ended the edit since. @type {number | undefined} */
let lastCommitTime;
let hasError = false;

const getTextarea = () => /** @type {HTMLTextAreaElement} */ (getElement("query"));

/** Searches for the draft. Back returns to each finished query, but not to the prefixes typed on the way. */
function commitDraft() {
  clearTimeout(debounceTimer);
  const q = draft;
  draft = undefined;
  if (q === undefined || q === state.q) return scheduleRender();
  const isContinuation = performance.now() - (lastCommitTime ?? 0) < EDIT_SESSION_TIMEOUT_MS && q.startsWith(state.q);
  const isSameEntry = lastCommitTime !== undefined && (isContinuation || hasError || !state.q.trim());
  (isSameEntry ? updateState : pushState)(getSearchPatch(q));
  lastCommitTime = performance.now();
}

function finishEdit() {
  commitDraft();
  lastCommitTime = undefined;
  listbox.close();
}

/** @param {InputEvent} [event] */
function handleInput(event) {
  const textarea = getTextarea();
  const { value, selectionStart, selectionEnd } = textarea;
  if (!event?.isComposing && normalizeQuotes(value) !== value) {
    textarea.value = normalizeQuotes(value);
    textarea.setSelectionRange(selectionStart, selectionEnd);
  }
  draft = textarea.value;
  clearTimeout(debounceTimer);
  debounceTimer = setTimeout(commitDraft, DEBOUNCE_MS);
  listbox.open(0);
}

/** Returns the word that ends at the caret, or "" if the caret is inside a string literal or a word. */
function getWordAtCaret() {
  const { value, selectionStart } = getTextarea();
  const textBefore = value.slice(0, selectionStart);
  if (textBefore.split('"').length % 2 === 0 || /\w/.test(value[selectionStart] ?? "")) return "";
  return /\w*$/.exec(textBefore.slice(-40))?.[0] ?? "";
}

const listbox = new Listbox("completions", (word) => {
  const textarea = getTextarea();
  textarea.setRangeText(word, textarea.selectionStart - getWordAtCaret().length, textarea.selectionStart, "end");
  handleInput();
});

/** @param {Language} language */
function listCompletions({ words, terms, patterns }) {
  const prefix = getWordAtCaret();
  if (prefix.length < 2 || words.includes(prefix)) return [];
  const descriptions = new Map([...terms, ...patterns].map(({ name, about }) => [name, about]));
  const matchingWords = words.filter((word) => word.startsWith(prefix)).slice(0, MAX_COMPLETION_COUNT);
  return matchingWords.map((value) => ({ value, description: descriptions.get(value) }));
}

/** @param {KeyboardEvent} event */
function handleKeyDown(event) {
  if (listbox.handleKey(event) || event.isComposing || event.shiftKey) return;
  if (/^(Arrow|Home|End)/.test(event.key)) listbox.close();
  if (event.key !== "Enter") return;
  event.preventDefault();
  finishEdit();
  updateState({ pane: "results" });
  // Moving the focus hides a virtual keyboard and enables the board's shortcuts.
  getElement("query-panel").focus();
}

/**
 * Returns the error of the query as typed, whose span is not shifted by the board's position.
 * @param {Selection} selection
 */
function useQueryError(selection) {
  const { error } = useTotals(selection);
  if (!isQueryError(error)) return undefined;
  if (selection.q === selection.query) return error.body;
  const request = useRequest("count", { q: selection.query, as: selection.as, limit: 0 });
  if (isQueryError(request.error)) return request.error.body;
  return request.data && { error: `${error.message}, with the position on the board` };
}

addEventListener("popstate", () => {
  draft = lastCommitTime = undefined;
});

/** @param {Selection} selection */
export function renderQueryEditor(selection) {
  const language = useRequest("language").data;
  const committedError = useQueryError(selection);
  const error = draft === undefined ? committedError : undefined;
  const text = draft ?? state.q;
  const { prefix, underlined, suffix } = splitAtError(text, error);
  hasError = Boolean(committedError);
  listbox.completions = listbox.isOpen && language ? listCompletions(language) : [];
  // The underlay is a transparent copy of the text, which determines the editor's height and has the underline.
  return html`<div class="editor" role="combobox" aria-label="Query" aria-controls=${listbox.id}
      aria-expanded=${listbox.isExpanded}>
      <div id="underlay" aria-hidden="true">${prefix}${error?.span ? html`<mark>${underlined}</mark>` : nothing}${suffix} </div>
      <textarea id="query" rows="1" aria-label="Query" aria-autocomplete="list" aria-controls=${listbox.id}
        aria-activedescendant=${listbox.activeId} aria-describedby="query-error" aria-invalid=${Boolean(error)}
        placeholder="A player, an opening, or a query" enterkeyhint="search" spellcheck="false" autocapitalize="off"
        autocomplete="off" autocorrect="off" .value=${live(text)} @input=${handleInput} @keydown=${handleKeyDown}
        @blur=${finishEdit} @click=${() => listbox.close()}></textarea>
    </div>
    <div id="query-error" role="status">${error ? renderQueryError(error) : nothing}</div>
    ${listbox.render()}`;
}
