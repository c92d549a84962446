/** A labelled text input that offers completions for its whole value. */

import { html, live } from "../lit.js";
import { getInput } from "./controls.js";
import { Listbox } from "./listbox.js";

/** @import { Completion } from "./listbox.js" */

/**
 * Returns the function that renders the input with a value. `useCompletions` returns undefined while they are loading.
 * @param {{ id: string, label: string, onChange: (value: string) => void,
 *   useCompletions: (text: string) => Completion[] | undefined }} options
 */
export function createTextCombobox({ id, label, onChange, useCompletions }) {
  /** The typed text, until it is committed. @type {string | undefined} */
  let draft;

  /** @param {string | undefined} value */
  function commitValue(value) {
    draft = undefined;
    listbox.close();
    if (value !== undefined) onChange(value.trim());
  }

  const listbox = new Listbox(`${id}-completions`, commitValue);

  /** @param {Event} event */
  function handleInput(event) {
    draft = getInput(event).value;
    listbox.open(-1);
  }

  /** @param {KeyboardEvent} event */
  function handleKeyDown(event) {
    if (!listbox.handleKey(event) && event.key === "Enter" && !event.isComposing) commitValue(draft);
  }

  return (/** @type {string} */ value) => {
    const text = listbox.isOpen ? draft?.trim() : "";
    listbox.completions = text ? (useCompletions(text) ?? listbox.completions) : [];
    return html`<div class="field text">
      <label for=${id}>${label}</label>
      <input id=${id} role="combobox" aria-autocomplete="list" aria-controls=${listbox.id} placeholder="Any"
        aria-expanded=${listbox.isExpanded} aria-activedescendant=${listbox.activeId} autocomplete="off"
        autocapitalize="off" spellcheck="false" .value=${live(draft ?? value)} @input=${handleInput}
        @keydown=${handleKeyDown} @blur=${() => commitValue(draft)} />
      ${listbox.render()}
    </div>`;
  };
}
