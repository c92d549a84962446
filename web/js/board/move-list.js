/** The moves of a line or a game, with comments, marks, variations and the bounds of the match. */

import { runAfterRender } from "../core/scheduler.js";
import { state, updateState } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { getElement } from "../ui/controls.js";
import { getFen } from "./line.js";
import { formatMoveNumber, formatNags, getTurn } from "./notation.js";

/** @import { AnnotatedLine, Variation } from "../core/replies.js" */
/** @import { Line } from "./line.js" */

/** Commands such as `[%clk 0:03:00]` are displayed as clocks and evaluations. @param {string[] | undefined} comments */
const getCommentText = (comments = []) =>
  comments
    .join(" ")
    .replace(/\[%[^\]]*\]/g, "")
    .trim();

/** @param {string} text */
const renderComment = (text) => (text ? html`<span class="comment">${text}</span> ` : nothing);

/** Renders the labels of the match's bounds that precede the move at `ply`, or follow it. @param {number} ply */
function renderMatchBounds(ply) {
  const renderBound = (/** @type {string} */ label) =>
    html`<button class="match-bound" @click=${() => updateState({ ply, variation: -1 })}>${label}</button> `;
  if (state.start === state.end) return { before: ply === state.end ? renderBound("match") : nothing, after: nothing };
  return {
    before: ply === state.start ? renderBound("match starts") : nothing,
    after: ply === state.end ? renderBound("match ends") : nothing,
  };
}

/**
 * @param {AnnotatedLine} branch The main line or a variation.
 * @param {{ variation: number, firstPly: number, firstFen: string }} origin
 * @param {{ line: Line, branchPoints: Map<string, [number, Variation][]> }} context
 * @returns {unknown}
 */
function renderBranch(branch, { variation, firstPly, firstFen }, context) {
  const renderAlternatives = (/** @type {number} */ ply, /** @type {string} */ fen) =>
    (context.branchPoints.get(`${variation} ${ply}`) ?? []).map(([index, child]) => {
      const origin = { variation: index, firstPly: ply, firstFen: fen };
      return html`<div class="variation">${renderBranch(child, origin, context)}</div>`;
    });
  const getBounds = (/** @type {number} */ ply) => (variation < 0 ? renderMatchBounds(ply) : undefined);
  let requiresNumber = true;
  const moves = branch.moves.map((move, index) => {
    const ply = firstPly + index;
    const fen = getFen({ start: firstFen, moves: branch.moves }, index);
    const moveNumber = requiresNumber || getTurn(fen) === "white" ? `${formatMoveNumber(fen)} ` : "";
    const comment = getCommentText(move.comments);
    const alternatives = renderAlternatives(ply, fen);
    const bounds = getBounds(ply);
    requiresNumber = Boolean(comment) || alternatives.length > 0;
    const isCurrent = variation === state.variation && ply + 1 === context.line.ply;
    const isMatched = variation < 0 && ply >= state.start && ply <= state.end;
    return html`${bounds?.before}<button class="move ${isMatched ? "matched" : ""}" tabindex=${isCurrent ? 0 : -1}
      aria-current=${isCurrent ? "step" : nothing} @click=${() => updateState({ ply: ply + 1, variation })}
      ><span class="muted">${moveNumber}</span>${move.san}${formatNags(move)}</button> ${bounds?.after}${renderComment(comment)}${alternatives}`;
  });
  const endPly = firstPly + branch.moves.length;
  const endBounds = getBounds(endPly);
  const endFen = branch.moves.at(-1)?.fen ?? firstFen;
  const remainder = branch.remainder && `Cannot be replayed: ${branch.remainder}`;
  return [
    renderComment(getCommentText(branch.comments)),
    moves,
    endBounds?.before,
    endBounds?.after,
    renderComment(remainder ?? ""),
    renderAlternatives(endPly, endFen),
  ];
}

let scrolledMoveKey = "";

function scrollToCurrentMove() {
  const list = getElement("moves");
  const move = /** @type {HTMLElement | null} */ (list.querySelector("[aria-current]"));
  const key = `${state.game} ${state.variation} ${state.ply} ${move?.offsetTop}`;
  if (key !== scrolledMoveKey) list.scrollTop = move ? move.offsetTop - (list.clientHeight - move.clientHeight) / 2 : 0;
  scrolledMoveKey = key;
}

/** @param {Line} line */
export function renderMoveList(line) {
  const variations = line.game?.variations ?? [];
  const branchPoints = Map.groupBy(variations.entries(), ([, { parent, ply }]) => `${parent ?? -1} ${ply}`);
  const origin = { variation: -1, firstPly: 0, firstFen: line.start };
  runAfterRender(scrollToCurrentMove);
  return html`<div id="moves" role="group" aria-label="Moves" tabindex="0" ?hidden=${!line.moves.length && !line.game}>
    ${renderBranch(line.game ?? line, origin, { line, branchPoints })}
  </div>`;
}
