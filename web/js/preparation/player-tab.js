/** The player tab: the report on the player that the query names, and their opening tree. */

import { useRequest } from "../core/requests.js";
import { getSearchPatch, pushState, state } from "../core/state.js";
import { html } from "../lit.js";
import { writePlayer } from "../query/filters.js";
import { renderNotice } from "../ui/controls.js";
import { createPerspective } from "../ui/score.js";
import { createResponseView } from "../ui/status.js";
import { renderOpeningTree } from "./opening-tree.js";
import { renderColorReport, renderMoveQuality, renderOverview, renderRatingHistory } from "./player-report.js";
import { getColor, renderColorToggles } from "./shared.js";

/** @import { NameCount, PlayerReport } from "../core/replies.js" */
/** @import { Selection } from "../query/selection.js" */

const SUGGESTED_PLAYER_COUNT = 12;
const MAIN_LINE_COUNT = 10;

const renderNamesResponse = createResponseView("Listing players…");
const renderReportResponse = createResponseView("Building the report…");

function renderPlayerChooser() {
  const renderChip = (/** @type {NameCount} */ { name }) => {
    const choosePlayer = () => pushState(getSearchPatch(writePlayer(state.q, { name, color: "" })));
    return html`<button class="chip" @click=${choosePlayer}><bdi>${name}</bdi></button>`;
  };
  const request = useRequest("names", { limit: SUGGESTED_PLAYER_COUNT });
  return html`${renderNotice("Enter a name under Player in the filters, or pick one of those with the most games.")}
    ${renderNamesResponse(request, ({ names }) => html`<div class="chips">${names.map(renderChip)}</div>`)}`;
}

/** @param {PlayerReport} report @param {Selection} selection */
function renderReport(report, selection) {
  if (!report.results.games) return renderNotice("No game matches.");
  const perspective = createPerspective(selection.player);
  return html`${renderOverview(report, perspective)} ${renderRatingHistory(report)}
    <div class="toolbar">${renderColorToggles()}</div>
    ${renderColorReport(report[getColor()], report.recent_since)} ${renderOpeningTree(selection, perspective)}
    ${renderMoveQuality(report)}`;
}

/** @param {Selection} selection */
export function renderPlayerTab(selection) {
  if (!selection.player) return renderPlayerChooser();
  const request = useRequest("player", { name: [selection.player], where: selection.q, lines: MAIN_LINE_COUNT });
  return renderReportResponse(request, (report) => renderReport(report, selection));
}
