/** The query panel: the editor, and the filters, which a narrow screen displays on demand. */

import { scheduleRender } from "../core/scheduler.js";
import { html } from "../lit.js";
import { renderQueryEditor } from "./editor.js";
import { renderFilterControls } from "./filter-controls.js";

/** @import { Selection } from "./selection.js" */

let isExpanded = false;

/** @param {boolean} newValue */
export function setFiltersExpanded(newValue) {
  isExpanded = newValue;
  scheduleRender();
}

/** @param {Selection} selection */
export const renderQueryPanel = (selection) =>
  html`<section id="query-panel" class="card ${isExpanded ? "expanded" : ""}" aria-label="Search" tabindex="-1">
    ${renderQueryEditor(selection)}
    <button id="toggle-filters" aria-expanded=${isExpanded} aria-controls="filters"
      @click=${() => setFiltersExpanded(!isExpanded)}>Filters</button>
    ${renderFilterControls()}
  </section>`;
