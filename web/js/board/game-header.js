/** The players, clocks and tags of the game that is being replayed. */

import { getCloseGamePatch, pushState } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { renderPlayerLabel } from "../ui/controls.js";
import { capitalize, formatClock, formatGameDetails } from "../ui/format.js";
import { getFen } from "./line.js";
import { getTurn } from "./notation.js";

/** @import { Color } from "../chessground.js" */
/** @import { GameResponse } from "../core/replies.js" */
/** @import { Line } from "./line.js" */

/** Returns the seconds that `color` has left, if the game has clocks. @param {Line} line @param {Color} color */
function getClock(line, color) {
  const hasClock = (/** @type {{ clock?: number | null }} */ move) => typeof move.clock === "number";
  if (!line.moves.some(hasClock)) return undefined;
  const isOwnMove = (/** @type {unknown} */ _, /** @type {number} */ ply) => getTurn(getFen(line, ply)) === color;
  const lastMove = line.moves.slice(0, line.ply).findLast(isOwnMove);
  const initialSeconds = /^(\d+)\+\d+$/.exec(line.game?.tags.TimeControl ?? "")?.[1];
  return lastMove ? (lastMove.clock ?? undefined) : initialSeconds ? Number(initialSeconds) : undefined;
}

/** @param {Line} line @param {Color} color */
export function renderPlayerBar(line, color) {
  const tags = line.game?.tags ?? {};
  const side = capitalize(color);
  const seconds = getClock(line, color);
  const isToMove = getTurn(getFen(line, line.ply)) === color;
  const clock = (/** @type {number} */ seconds) =>
    html`<span id="clock-${color}" class="clock ${isToMove ? "running" : ""}">${formatClock(seconds)}</span>`;
  return html`<div class="player-bar">
    ${renderPlayerLabel(color, tags[side], tags[`${side}Elo`])}${seconds === undefined ? nothing : clock(seconds)}
  </div>`;
}

/** @param {GameResponse} game */
export function renderGameDetails({ game, tags }) {
  const details = formatGameDetails(tags.Result, tags.Date, tags.Event, tags.Site);
  return html`<div id="game-details" class="toolbar">
    <span class="muted" title=${details}>${details}</span>
    <a id="download-game" class="button" href="api/games/${game}/pgn" download="game-${game}.pgn">PGN</a>
    <button id="close-game" @click=${() => pushState(getCloseGamePatch())}>Close game</button>
  </div>`;
}
