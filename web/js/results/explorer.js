/** The opening explorer: the moves that the selected games play from the position on the board. */

import { formatPositionTerm, getPositionParameters, playMove } from "../board/line.js";
import { board } from "../board/main-board.js";
import { createArrow } from "../board/notation.js";
import { html, nothing } from "../lit.js";
import { useSelectionRequest } from "../query/selection.js";
import { renderNotice } from "../ui/controls.js";
import { formatCount, formatNumber } from "../ui/format.js";
import { WHITE_PERSPECTIVE, formatPerspective, renderColorBar } from "../ui/score.js";
import { createResponseView } from "../ui/status.js";

/** @import { Line } from "../board/line.js" */
/** @import { ColorCounts, ExplorerResponse } from "../core/replies.js" */
/** @import { Selection } from "../query/selection.js" */

const renderResponse = createResponseView("Counting moves…");

/** @param {ColorCounts} counts */
const getGameCount = ({ white, draws, black }) => white + draws + black;

/** @param {ExplorerResponse["moves"][number]} move @param {Line} line */
const renderMoveRow = (move, line) =>
  html`<tr class=${line.moves[line.ply]?.uci === move.uci ? "current" : ""} @click=${() => playMove(line, move.uci)}
    @mouseenter=${() => board.setAutoShapes([createArrow(move, "paleBlue")])} @mouseleave=${() => board.setAutoShapes([])}
    title=${move.averageRating ? `Average rating ${move.averageRating}` : nothing}>
    <td><button class="plain">${move.san}</button></td>
    <td>${formatNumber(getGameCount(move))}</td>
    <td>${renderColorBar(move)}</td>
  </tr>`;

/** @param {ExplorerResponse} response @param {Line} line @param {string} scope */
function renderMoves(response, line, scope) {
  const { opening, moves } = response;
  const table = html`<table>
    <thead><tr><th>Move</th><th>Games</th><th class="bar">${formatPerspective(WHITE_PERSPECTIVE)}</th></tr></thead>
    <tbody>${moves.map((move) => renderMoveRow(move, line))}</tbody>
  </table>`;
  return html`<h2 id="opening">${
    opening
      ? html`<span
    class="muted">${opening.eco}</span> ${opening.name}`
      : "Next moves"
  }</h2>
    ${
      moves.length
        ? html`<p id="explorer-scope" class="hint">
            Of ${scope}, ${formatCount(getGameCount(response), "finished game")} went on from this position.
          </p>
          ${table}`
        : renderNotice(`Of ${scope}, no finished game went on from this position.`)
    }`;
}

/** @param {Selection} selection @param {Line} line */
export function renderExplorer(selection, line) {
  // The explorer's own position implies that of the selection, except during a replay.
  const isPositionImplied = !selection.line || formatPositionTerm(selection.line) === formatPositionTerm(line);
  const filter = isPositionImplied ? selection.query : selection.q;
  const parameters = {
    ...getPositionParameters(line),
    where: filter === "true" ? undefined : filter,
    as: selection.isHeaderOnly && !selection.requiresPlayer ? undefined : selection.as,
    top_games: 0,
    recent_games: 0,
  };
  const blockingRequest = line.isReady ? selection.blockingRequest : line.request;
  const request = useSelectionRequest({ ...selection, blockingRequest }, "explore", parameters);
  const scope = selection.q === "true" ? "all games" : "the games found";
  return html`<section id="explorer" class="card" aria-label="Explorer">
    ${renderResponse(request, (response) => renderMoves(response, line, scope))}
  </section>`;
}
