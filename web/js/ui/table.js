/** A table that is defined by its columns. */

import { html, nothing } from "../lit.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {(row: Row) => unknown} render
 * @property {"bar" | "text"} [kind] The default is a number.
 */

/** @template Row @param {string} id @param {Row[]} rows @param {Column<Row>[]} columns */
export function renderTable(id, rows, columns) {
  const renderRow = (/** @type {Row} */ row) =>
    html`<tr>${columns.map(({ render, kind }) => html`<td class=${kind ?? nothing}>${render(row) ?? "–"}</td>`)}</tr>`;
  return html`<table id=${id}>
    <thead><tr>${columns.map(({ heading, kind }) => html`<th class=${kind ?? nothing}>${heading}</th>`)}</tr></thead>
    <tbody>${rows.map(renderRow)}</tbody>
  </table>`;
}
