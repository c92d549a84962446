/** Small templates that several views share. lit-html inserts strings only as text, so user data cannot inject HTML. */

import { html, live } from "../lit.js";

/** @import { Color, Role } from "../chessground.js" */

/** @typedef {{ value: string, label: string }} Choice */

/** @param {Event} event */
export const getInput = (event) => /** @type {HTMLInputElement} */ (event.currentTarget);

/** @param {string} id */
export const getElement = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Record<string, string>} labelsByValue @returns {Choice[]} */
export const toChoices = (labelsByValue) => Object.entries(labelsByValue).map(([value, label]) => ({ value, label }));

/**
 * Renders a labelled select. A `value` that is not among the choices, as from a URL, is added to them.
 * @param {{ id: string, label: string, choices: Choice[], value: string, onChange: (value: string) => void,
 *   isDisabled?: boolean }} options
 */
export function renderSelect({ id, label, choices, value, onChange, isDisabled }) {
  const isListed = choices.some((choice) => choice.value === value);
  const options = (isListed ? choices : [...choices, { value, label: value }]).map(
    (choice) => html`<option value=${choice.value} .selected=${live(choice.value === value)}>${choice.label}</option>`,
  );
  const handleChange = (/** @type {Event} */ event) => onChange(getInput(event).value);
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <select id=${id} ?disabled=${isDisabled} @change=${handleChange}>${options}</select>
  </div>`;
}

/**
 * Renders a labelled input, which calls `onChange` on Enter and on blur.
 * @param {{ id: string, label: string, value: string, onChange: (value: string) => void, placeholder?: string,
 *   type?: "text" | "number" }} options
 */
export function renderInput({ id, label, value, onChange, placeholder = "", type = "text" }) {
  const handleChange = (/** @type {Event} */ event) => onChange(getInput(event).value.trim());
  return html`<div class="field ${type}">
    <label for=${id}>${label}</label>
    <input id=${id} type=${type} min="0" placeholder=${placeholder} .value=${value} @change=${handleChange}
      autocomplete="off" autocapitalize="off" spellcheck="false" />
  </div>`;
}

/**
 * @param {{ id: string, label: string, isChecked: boolean, onChange: (isChecked: boolean) => void,
 *   isDisabled?: boolean }} options
 */
export function renderCheckbox({ id, label, isChecked, onChange, isDisabled }) {
  const handleChange = (/** @type {Event} */ event) => onChange(getInput(event).checked);
  return html`<label class="checkbox">
    <input id=${id} type="checkbox" .checked=${live(isChecked)} ?disabled=${isDisabled} @change=${handleChange} />
    ${label}
  </label>`;
}

/**
 * Renders a group of toggle buttons, whose IDs are `id`, a hyphen and the value.
 * @param {{ id: string, label: string, choices: Choice[], value: string, onChange: (value: string) => void }} options
 */
export function renderToggles({ id, label, choices, value, onChange }) {
  const buttons = choices.map(
    (choice) => html`<button id="${id}-${choice.value}" aria-pressed=${choice.value === value}
      @click=${() => onChange(choice.value)}>${choice.label}</button>`,
  );
  return html`<div class="toggles" role="group" aria-label=${label}>${buttons}</div>`;
}

/** @param {unknown} content */
export const renderNotice = (content) => html`<p class="notice">${content}</p>`;

/** Wraps each backtick-delimited span of `text` in a `code` element. @param {string} text */
export const renderInlineCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

/** @param {Color} color @param {string | null | undefined} name @param {string | number | null | undefined} rating */
export const renderPlayerLabel = (color, name, rating) =>
  html`<span class="player ${color}"><bdi>${name ?? "?"}</bdi><span class="muted">${rating}</span></span>`;

/** Chessground's style sheet draws the piece inside a `cg-wrap`. @param {Color} color @param {Role} role */
export const renderPiece = (color, role) => html`<piece class="${color} ${role}"></piece>`;
