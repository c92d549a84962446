/** The results pane: the summary, the tabs, and its scroll offset, which each history entry restores. */

import { hasPendingRequests } from "../core/requests.js";
import { runAfterRender } from "../core/scheduler.js";
import { pushState, resultsScroll, scheduleHistoryWrite, state } from "../core/state.js";
import { html } from "../lit.js";
import { renderPlayerTab } from "../preparation/player-tab.js";
import { renderRepertoireTab } from "../preparation/repertoire-tab.js";
import { renderStatsTab } from "../stats/tab.js";
import { getElement, renderToggles } from "../ui/controls.js";
import { renderGamesTab } from "./games.js";
import { renderHeatmapTab } from "./heatmap.js";
import { renderHelpTab } from "./help.js";
import { renderSummary } from "./summary.js";

/** @import { Selection } from "../query/selection.js" */

/** @type {Record<string, { label: string, render: (selection: Selection) => unknown }>} */
const TABS = {
  games: { label: "Games", render: renderGamesTab },
  stats: { label: "Statistics", render: renderStatsTab },
  heatmap: { label: "Heatmap", render: renderHeatmapTab },
  player: { label: "Player", render: renderPlayerTab },
  repertoire: { label: "Repertoire", render: renderRepertoireTab },
  help: { label: "Help", render: renderHelpTab },
};

/** Applies the stored offset once the content has its final height. A shared link scrolls to its game. */
function restoreScrollOffset() {
  const pane = getElement("results-panel");
  if (!resultsScroll.isPending || (resultsScroll.offset !== 0 && hasPendingRequests())) return;
  resultsScroll.isPending = false;
  if (resultsScroll.offset !== undefined) pane.scrollTop = resultsScroll.offset;
  else pane.querySelector(".game[aria-current]")?.scrollIntoView({ block: "nearest" });
}

function storeScrollOffset() {
  if (resultsScroll.isPending) return;
  resultsScroll.offset = getElement("results-panel").scrollTop;
  scheduleHistoryWrite();
}

/** @param {Selection} selection */
export function renderResultsPanel(selection) {
  const choices = Object.entries(TABS).map(([value, { label }]) => ({ value, label }));
  const tab = Object.hasOwn(TABS, state.tab) ? state.tab : "games";
  runAfterRender(restoreScrollOffset);
  return html`<section id="results-panel" class="card" aria-label="Results" @scroll=${storeScrollOffset}>
    ${renderSummary(selection)}
    ${renderToggles({ id: "tab", label: "View", choices, value: tab, onChange: (tab) => pushState({ tab }) })}
    <div id="results">${TABS[tab].render(selection)}</div>
  </section>`;
}
