/** The sequence of moves on the board, as the server validates it, and navigation within it. */

import { isInvalidRequest } from "../core/api.js";
import { useRequest } from "../core/requests.js";
import { getSelectedMoves, pushState, state, updateState } from "../core/state.js";
import { START_FEN, formatMovetext } from "./notation.js";

/** @import { GameResponse, LineResponse, Move } from "../core/replies.js" */
/** @import { RequestState } from "../core/requests.js" */

/**
 * @typedef {object} Line
 * @property {boolean} isReady Whether the other fields reflect the state. An invalid line is ready and empty.
 * @property {RequestState} [request] The request that the line depends on.
 * @property {string} start The FEN before the first move.
 * @property {Move[]} moves
 * @property {number} ply The number of moves that have been played.
 * @property {GameResponse} [game]
 */

/** A longer `line` term is harder to read than a `fen` term. */
const MAX_LINE_TERM_PLIES = 20;

/**
 * The moves that the server has validated, by FEN and UCI, so that playing one needs no request.
 * @type {Map<string, Move>}
 */
const knownMoves = new Map();
/** The canonical form of each validated value of `state.fen`. */
const canonicalFens = new Map([["", START_FEN]]);
/** @type {Map<string, Move[]>} */
const legalMovesByFen = new Map();

/** @param {LineResponse} line @param {number} ply */
export const getFen = ({ start, moves }, ply) => moves[ply - 1]?.fen ?? start;

/** @param {string} fen @param {Move} move */
const cacheMove = (fen, { uci, san, fen: nextFen }) => knownMoves.set(`${fen} ${uci}`, { uci, san, fen: nextFen });

/** @param {LineResponse} line */
function cacheLine(line) {
  canonicalFens.set(line.start, line.start);
  line.moves.forEach((move, ply) => cacheMove(getFen(line, ply), move));
}

/** Returns the line of `state.fen` and `state.play` if all of it is cached. */
function findCachedLine() {
  const start = canonicalFens.get(state.fen);
  if (!start) return undefined;
  /** @type {LineResponse} */
  const line = { start, moves: [] };
  for (const uci of state.play.split(",").filter(Boolean)) {
    const move = knownMoves.get(`${getFen(line, line.moves.length)} ${uci}`);
    if (!move) return undefined;
    line.moves.push(move);
  }
  return line;
}

/** @param {RequestState} request @returns {Line} */
const createEmptyLine = (request) => ({
  isReady: isInvalidRequest(request.error),
  request,
  start: START_FEN,
  moves: [],
  ply: 0,
});

/** Returns the line whose position selects the games. @returns {Line} */
export function useSelectedLine() {
  let line = findCachedLine();
  if (!line) {
    const request = useRequest("position", { fen: state.fen, play: state.play });
    if (!request.data) return createEmptyLine(request);
    line = request.data;
    canonicalFens.set(state.fen, line.start);
    cacheLine(line);
  }
  return { isReady: true, start: line.start, moves: line.moves, ply: getSelectedMoves(state).length };
}

/**
 * Returns the moves from the start of `game` to the end of a variation.
 * @param {GameResponse} game @param {number} index
 */
function getVariationMoves(game, index) {
  const path = [];
  for (let variation = game.variations?.[index]; variation; variation = game.variations?.[variation.parent ?? -1]) {
    path.push(variation);
  }
  return path.reduceRight((moves, variation) => [...moves.slice(0, variation.ply), ...variation.moves], game.moves);
}

/** Returns the line that the board displays. @returns {Line} */
export function useDisplayedLine() {
  if (state.game < 0) return useSelectedLine();
  const request = useRequest(`games/${state.game}`);
  const game = request.data;
  if (!game) return createEmptyLine(request);
  const moves = getVariationMoves(game, state.variation);
  return { isReady: true, start: game.start, moves, ply: Math.min(state.ply, moves.length), game };
}

/** Returns the legal moves in the displayed position. @param {Line} line @returns {RequestState<Move[]>} */
export function useLegalMoves(line) {
  if (!line.isReady) return { ...line.request, status: line.request?.status ?? "loading", data: undefined };
  const fen = getFen(line, line.ply);
  if (!legalMovesByFen.has(fen)) {
    const request = useRequest("position", { fen });
    if (!request.data) return { ...request, data: undefined };
    legalMovesByFen.set(fen, request.data.legal);
    for (const move of request.data.legal) cacheMove(fen, move);
  }
  return { status: "done", data: legalMovesByFen.get(fen) };
}

/** Returns the term that matches the position of `line`, or "" for the starting position. @param {Line} line */
export function formatPositionTerm(line) {
  if (line.start !== START_FEN || line.ply > MAX_LINE_TERM_PLIES) {
    return `fen "${getFen(line, line.ply).split(" ").slice(0, 4).join(" ")}"`;
  }
  return line.ply ? `line "${formatMovetext(line.start, line.moves.slice(0, line.ply))}"` : "";
}

/** Returns the patch that puts `line` on the board, at its end. @param {LineResponse} line */
export function getLinePatch(line) {
  cacheLine(line);
  const play = line.moves.map((move) => move.uci).join(",");
  return {
    game: -1,
    fen: line.start === START_FEN ? "" : line.start,
    play,
    ply: line.moves.length,
    patternMode: false,
  };
}

/** Returns the moves of `line` that have been played. @param {Line} line */
export const getPlayedLine = ({ start, moves, ply }) => ({ start, moves: moves.slice(0, ply) });

/** Returns the request parameters for the displayed position of `line`. @param {Line} line */
export const getPositionParameters = ({ start, moves, ply }) => ({
  fen: start,
  play: moves
    .slice(0, ply)
    .map((move) => move.uci)
    .join(","),
});

/** Stepping back to where a variation starts returns to its parent. @param {Line} line @param {number} targetPly */
export function goToPly({ isReady, moves, game }, targetPly) {
  const ply = Math.max(0, isReady ? Math.min(targetPly, moves.length) : targetPly);
  let { variation } = state;
  while (game?.variations?.[variation] && ply <= game.variations[variation].ply) {
    variation = game.variations[variation].parent ?? -1;
  }
  updateState({ ply, variation });
}

/**
 * Follows `line` or one of its variations if it has the move, and otherwise branches off.
 * @param {Line} line @param {string} uci
 */
export function playMove(line, uci) {
  if (line.moves[line.ply]?.uci === uci) return goToPly(line, line.ply + 1);
  const isContinuation = (/** @type {NonNullable<GameResponse["variations"]>[number]} */ { parent, ply, moves }) =>
    (parent ?? -1) === state.variation && ply === line.ply && moves[0]?.uci === uci;
  const variation = line.game?.variations?.findIndex(isContinuation) ?? -1;
  if (variation >= 0) return updateState({ variation, ply: line.ply + 1 });
  const patch = getLinePatch(getPlayedLine(line));
  pushState({ ...patch, play: patch.play ? `${patch.play},${uci}` : uci, ply: line.ply + 1 });
}
