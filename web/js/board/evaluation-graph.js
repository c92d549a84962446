/** The graph of a game's recorded evaluations. */

import { state, updateState } from "../core/state.js";
import { html, nothing, svg } from "../lit.js";
import { formatEvaluation } from "./notation.js";

/** @import { Move } from "../core/replies.js" */
/** @import { Line } from "./line.js" */

/** Maps the evaluation after `move` to a y coordinate from -1, where White wins, to 1. @param {Move} move */
function getCoordinate({ eval: pawns, mate_in: mateIn }) {
  if (mateIn) return -Math.sign(mateIn);
  return typeof pawns === "number" ? -Math.tanh(pawns / 5) : undefined;
}

/** @param {Line} line */
export function renderEvaluationGraph({ game, moves, ply }) {
  const coordinates = game?.moves.map(getCoordinate) ?? [];
  const points = coordinates.flatMap((y, index) => (y === undefined ? [] : [{ x: index + 1, y }]));
  if (!points.length) return nothing;
  const plyCount = coordinates.length;
  const outline = points.map(({ x, y }) => `${x},${y}`).join(" ");
  const handleClick = (/** @type {MouseEvent} */ event) => {
    const { left, width } = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    updateState({ ply: Math.round(((event.clientX - left) / width) * plyCount), variation: -1 });
  };
  const match = svg`<rect class="match" x=${state.start} width=${state.end - state.start + 1} y="-1" height="2" />`;
  return html`<div id="evaluation">
    <svg viewBox="0 -1 ${plyCount} 2" preserveAspectRatio="none" role="img" @click=${handleClick}
      aria-label="Evaluation graph. The light area is White's advantage.">
      <polygon points="0,1 0,0 ${outline} ${plyCount},${points.at(-1)?.y} ${plyCount},1" />
      ${state.start >= 0 && state.end >= state.start ? match : nothing}
      <line class="axis" x1="0" x2=${plyCount} />
      ${state.variation < 0 ? svg`<line class="cursor" x1=${ply} x2=${ply} y1="-1" y2="1" />` : nothing}
    </svg>
    <span><small class="muted">Evaluation</small><strong>${formatEvaluation(moves[ply - 1]) || "–"}</strong></span>
  </div>`;
}
