/** The heatmap tab: how often each square has a piece or a move where the games match. */

import { ROLES } from "../board/notation.js";
import { pushState, state } from "../core/state.js";
import { html } from "../lit.js";
import { useSelectionRequest } from "../query/selection.js";
import { renderNotice, renderSelect, toChoices } from "../ui/controls.js";
import { formatNumber } from "../ui/format.js";
import { createResponseView } from "../ui/status.js";
import { renderEachCheckbox } from "./shared-controls.js";

/** @import { StatsResponse } from "../core/replies.js" */
/** @import { Selection } from "../query/selection.js" */

/** One group per square, plus one for the moments whose key is null. */
const MAX_GROUP_COUNT = 64 + 1;
const CHECKED_KING_KEY = "square([K attacked_by black, k attacked_by white])";
/** Without a chosen key, the first of these that has squares is used. A final position has no move. */
const DEFAULT_KEYS = ["to", CHECKED_KING_KEY, "square([Kk])"];

const KEY_CHOICES = [
  ...toChoices({
    to: "Where the move goes",
    from: "Where the move starts",
    [CHECKED_KING_KEY]: "The king that is in check or mated",
    "square(K attacked_by black)": "White's king, if in check or mated",
    "square(k attacked_by white)": "Black's king, if in check or mated",
    "square([Kk])": "Both kings",
  }),
  ...Object.entries(ROLES).flatMap(([letter, role]) => [
    { value: `square(${letter.toUpperCase()})`, label: `White's ${role}s, in all matches` },
    { value: `square(${letter})`, label: `Black's ${role}s, in all matches` },
  ]),
];

const renderResponse = createResponseView("Counting squares…");
const compactFormat = new Intl.NumberFormat("en", { notation: "compact" });

/** @param {StatsResponse} stats */
const getSquareCounts = ({ groups }) =>
  new Map(
    groups.map((group) => /** @type {const} */ ([Object.values(group)[0], group.count])).filter(([square]) => square),
  );

/** @param {StatsResponse} stats */
function renderHeatmap(stats) {
  const counts = getSquareCounts(stats);
  if (!counts.size) return renderNotice("Where these games match, there is no such square to count.");
  const maxCount = Math.max(...counts.values());
  const renderCell = (/** @type {string} */ square) => {
    const count = counts.get(square) ?? 0;
    // A square-root scale keeps low counts visible.
    const intensity = Math.sqrt(count / maxCount);
    return html`<td title="${square}: ${formatNumber(count)}" .style=${`--intensity: ${100 * intensity}%`}
      >${count ? compactFormat.format(count) : ""}</td>`;
  };
  const files = [..."abcdefgh"];
  const renderRank = (/** @type {string} */ rank) =>
    html`<tr><th scope="row">${rank}</th>${files.map((file) => renderCell(file + rank))}</tr>`;
  return html`<table class="heatmap">
      <tbody>${[..."87654321"].map(renderRank)}</tbody>
      <tfoot><tr><td></td>${files.map((file) => html`<th scope="col">${file}</th>`)}</tr></tfoot>
    </table>
    <p class="hint" ?hidden=${!stats.flips}>Black's matches are mirrored, so White is always the side with the pattern.</p>`;
}

/** @param {Selection} selection */
export function renderHeatmapTab(selection) {
  const { q, as } = selection;
  const useSquares = (/** @type {string} */ key) =>
    useSelectionRequest(selection, "stats", { q, as, each: state.each, by: [key], limit: MAX_GROUP_COUNT });
  const isUsable = (/** @type {string} */ key) => {
    const stats = useSquares(key).data;
    return !stats?.matches || getSquareCounts(stats).size > 0;
  };
  const key = state.map || (DEFAULT_KEYS.find(isUsable) ?? DEFAULT_KEYS[0]);
  return html`<div class="toolbar">
      ${renderSelect({ id: "map", label: "Squares", choices: KEY_CHOICES, value: key, onChange: (map) => pushState({ map }) })}
      ${renderEachCheckbox()}
    </div>
    ${renderResponse(useSquares(key), renderHeatmap)}`;
}
