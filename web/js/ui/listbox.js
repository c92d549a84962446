/** The completion popup of a text input, after the ARIA combobox pattern. */

import { scheduleRender } from "../core/scheduler.js";
import { html, nothing } from "../lit.js";

/** @typedef {{ value: string, description?: string }} Completion */

export const MAX_COMPLETION_COUNT = 7;

export class Listbox {
  isOpen = false;
  /** The index of the highlighted completion, or -1. */
  activeIndex = -1;
  /** @type {Completion[]} */
  completions = [];

  /** @param {string} id @param {(value: string) => void} onAccept */
  constructor(id, onAccept) {
    this.id = id;
    this.onAccept = onAccept;
  }

  /** @param {number} activeIndex */
  open(activeIndex) {
    Object.assign(this, { isOpen: true, activeIndex });
    scheduleRender();
  }

  close() {
    Object.assign(this, { isOpen: false, completions: [] });
    scheduleRender();
  }

  /** @param {string} value */
  accept(value) {
    this.close();
    this.onAccept(value);
  }

  get isExpanded() {
    return this.completions.length > 0;
  }

  /** The value of `aria-activedescendant`. */
  get activeId() {
    return this.completions[this.activeIndex] ? `${this.id}-${this.activeIndex}` : nothing;
  }

  /** Returns whether the listbox consumed `event`. @param {KeyboardEvent} event */
  handleKey(event) {
    const count = this.completions.length;
    const activeCompletion = this.completions[this.activeIndex];
    if (!count || event.isComposing || event.shiftKey) return false;
    if (event.key === "ArrowDown") this.open((this.activeIndex + 1) % count);
    else if (event.key === "ArrowUp") this.open((Math.max(this.activeIndex, 0) + count - 1) % count);
    else if (event.key === "Escape") this.close();
    else if (activeCompletion && ["Enter", "Tab"].includes(event.key)) this.accept(activeCompletion.value);
    else return false;
    event.preventDefault();
    return true;
  }

  render() {
    const options = this.completions.map(
      ({ value, description }, index) => html`<li id="${this.id}-${index}" role="option"
        aria-selected=${index === this.activeIndex} @click=${() => this.accept(value)}>
        <bdi>${value}</bdi><span class="muted">${description}</span>
      </li>`,
    );
    const keepFocus = (/** @type {Event} */ event) => event.preventDefault();
    return html`<div class="popup-anchor">
      <ul id=${this.id} role="listbox" aria-label="Completions" ?hidden=${!this.isExpanded} @mousedown=${keepFocus}>
        ${options}
      </ul>
    </div>`;
  }
}
