/** The list of the selected games, each with a diagram of its matching position. */

import { formatMoveNumber } from "../board/notation.js";
import { getSelectedMoves, pushState, state, updateState } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { useSelectionRequest } from "../query/selection.js";
import { addTerm } from "../query/terms.js";
import { renderNotice, renderPlayerLabel, renderSelect, toChoices } from "../ui/controls.js";
import { formatGameDetails } from "../ui/format.js";
import { createResponseView, renderStatus } from "../ui/status.js";
import { renderDiagram } from "./diagram.js";
import { renderDownloadButton, renderDownloadStatus } from "./download.js";
import { renderEachCheckbox } from "./shared-controls.js";

/** @import { Row, SearchResponse } from "../core/replies.js" */
/** @import { RequestState } from "../core/requests.js" */
/** @import { Selection } from "../query/selection.js" */

const PAGE_SIZE = 24;
const SORT_CHOICES = toChoices({
  "": "As indexed",
  "average_rating:desc": "Strongest first",
  "date:desc": "Newest first",
  date: "Oldest first",
  ply_count: "Shortest first",
});

const renderResponse = createResponseView("Listing games…");

/**
 * Replays a game. `play` keeps the position that selects the games, so the list does not change.
 * @param {{ game: number, ply: number, start: number, end: number }} target
 */
export function openGame(target) {
  pushState({ ...target, variation: -1, play: getSelectedMoves(state).join(","), patternMode: false, pane: "board" });
}

/** @param {Row} row @param {Selection} selection */
function renderGameCard(row, { isHeaderOnly, line }) {
  const { game, ply } = row;
  const hasMatch = !isHeaderOnly || line !== undefined;
  const match = hasMatch ? { start: row.start_ply ?? ply, end: ply } : { start: -1, end: -1 };
  const isCurrent = game === state.game && (!state.each || ply === state.end);
  const moveText = row.move ? `${formatMoveNumber(row.fen)} ${row.move}` : "Final position";
  const details = formatGameDetails(row.date?.slice(0, 4), row.event ?? row.speed);
  return html`<button class="game" aria-current=${isCurrent || nothing}
    @click=${() => openGame({ game, ply: hasMatch ? ply : 0, ...match })}>
    ${renderDiagram(row)}
    <span class="match"><strong>${moveText}</strong>${formatGameDetails(row.result)}</span>
    ${renderPlayerLabel("white", row.white, row.white_rating)}${renderPlayerLabel("black", row.black, row.black_rating)}
    <span class="muted">${details}</span>
  </button>`;
}

/** @param {Selection} selection */
export function renderGamesTab(selection) {
  const sort = state.sort ? [state.sort] : [];
  // Without a matching moment, every diagram would be the starting position.
  const showsFinalPosition = selection.isHeaderOnly && !selection.line && !state.each;
  const q = showsFinalPosition ? addTerm(selection.q, "end") : selection.q;
  const show = selection.isHeaderOnly ? [] : ["start_ply"];
  const parameters = { q, as: selection.as, each: state.each, sort, show, limit: PAGE_SIZE };
  const usePage = (/** @type {number} */ skip) => useSelectionRequest(selection, "search", { ...parameters, skip });

  /** @param {SearchResponse} firstPage */
  function renderPages(firstPage) {
    let { rows, next } = firstPage;
    /** @type {RequestState | undefined} */
    let pendingRequest;
    for (let pageCount = 1; pageCount < state.pages && next !== null && !pendingRequest; pageCount += 1) {
      const request = usePage(next);
      if (request.data) ({ rows, next } = { rows: [...rows, ...request.data.rows], next: request.data.next });
      else pendingRequest = request;
    }
    if (!rows.length) return renderNotice("No game matches.");
    const loadMore = () => pendingRequest || updateState({ pages: state.pages + 1 });
    return html`<div class="games">${rows.map((row) => renderGameCard(row, selection))}</div>
      ${pendingRequest ? renderStatus(pendingRequest, "Listing more games…") : nothing}
      ${next === null ? nothing : html`<button id="more" @click=${loadMore}>More games</button>`}`;
  }

  return html`<div class="toolbar">
      ${renderSelect({ id: "sort", label: "Order", choices: SORT_CHOICES, value: state.sort, onChange: (sort) => pushState({ sort }) })}
      ${renderEachCheckbox()} ${renderDownloadButton(selection)}
    </div>
    ${renderDownloadStatus()} ${renderResponse(usePage(0), renderPages)}`;
}
