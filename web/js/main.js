/** Entry point: the layout of the page. */

import { useDisplayedLine } from "./board/line.js";
import { initShortcuts, renderBoardPanel } from "./board/panel.js";
import { initPaste } from "./board/paste.js";
import { initPatternEditor } from "./board/pattern-editor.js";
import { abortUnusedRequests, isPending, useRequest } from "./core/requests.js";
import { startRendering } from "./core/scheduler.js";
import { pushState, state, updateState } from "./core/state.js";
import { html, nothing, render } from "./lit.js";
import { renderQueryPanel, setFiltersExpanded } from "./query/panel.js";
import { useSelection, useTotals } from "./query/selection.js";
import { renderExplorer } from "./results/explorer.js";
import { renderResultsPanel } from "./results/panel.js";
import { formatMatchCount } from "./results/summary.js";
import { getElement, renderToggles } from "./ui/controls.js";
import { formatCount } from "./ui/format.js";
import { renderStatus } from "./ui/status.js";

/** @import { Selection } from "./query/selection.js" */

function renderHeader() {
  const info = useRequest("info");
  const language = useRequest("language");
  const gameCount = info.data?.games;
  const failedRequest = [info, language].find((request) => !request.data && !isPending(request));
  return html`<header>
    <h1><a href="./"><img src="icon.svg" alt="" width="26" height="26" />aixq</a></h1>
    <span id="game-count" class="muted">${typeof gameCount === "number" ? formatCount(gameCount, "game") : nothing}</span>
    ${failedRequest ? renderStatus(failedRequest, "") : nothing}
    <button id="open-help" class="link" @click=${() => pushState({ tab: "help", pane: "results" })}>Examples and help</button>
    <a href="openapi.json">API</a>
  </header>`;
}

/**
 * Renders the switch between the board and the results, which only a narrow screen displays.
 * @param {Selection} selection
 */
function renderPaneSwitch(selection) {
  const totals = useTotals(selection);
  const status = totals.data ? formatMatchCount(totals.data) : isPending(totals) ? "searching…" : "unavailable";
  const choices = [
    { value: "board", label: "Board" },
    { value: "results", label: `Results: ${status}` },
  ];
  const onChange = (/** @type {string} */ pane) => {
    setFiltersExpanded(false);
    updateState({ pane });
  };
  return html`<nav id="pane-switch">${renderToggles({ id: "pane", label: "Pane", choices, value: state.pane, onChange })}</nav>`;
}

function renderPage() {
  const selection = useSelection();
  const line = useDisplayedLine();
  const page = html`${renderHeader()}
    <main class="showing-${state.pane}">
      ${renderQueryPanel(selection)}
      <div id="board-pane">${renderBoardPanel(line)}${renderExplorer(selection, line)}</div>
      ${renderResultsPanel(selection)}
    </main>
    ${renderPaneSwitch(selection)}`;
  render(page, getElement("page"));
  document.title = state.q.trim() ? `${state.q.slice(0, 80)} · aixq` : "aixq";
  abortUnusedRequests();
}

initPaste();
initPatternEditor();
initShortcuts();
startRendering(renderPage);
