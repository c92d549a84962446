/** Reads FEN and UCI strings, and formats moves. */

/** @import { Key, Role } from "../chessground.js" */
/** @import { Move } from "../core/replies.js" */

export const START_FEN = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/** @type {Record<string, Role>} */
export const ROLES = { k: "king", q: "queen", r: "rook", b: "bishop", n: "knight", p: "pawn" };

/** @param {string} fen */
export const getTurn = (fen) => (fen.split(" ")[1] === "b" ? "black" : "white");

/** Formats the move number of `fen` as `12.` for White or `12...` for Black. @param {string} fen */
export const formatMoveNumber = (fen) => fen.split(" ")[5] + (getTurn(fen) === "white" ? "." : "...");

/** Formats `moves` as PGN movetext. @param {string} start The FEN before the first move. @param {Move[]} moves */
export function formatMovetext(start, moves) {
  const tokens = moves.map(({ san }, index) => {
    const fen = moves[index - 1]?.fen ?? start;
    return index === 0 || getTurn(fen) === "white" ? `${formatMoveNumber(fen)} ${san}` : san;
  });
  return tokens.join(" ");
}

/**
 * Returns the origin and destination of a move. For castling, `uci` may name the rook's square, and the result names
 * the king's destination.
 * @param {{ uci: string, san: string | null }} move
 */
export function getMoveSquares({ uci, san }) {
  const file = san?.startsWith("O-O-O") ? "c" : san?.startsWith("O-O") ? "g" : uci[2];
  return /** @type {Key[]} */ ([uci.slice(0, 2), file + uci[3]]);
}

/** @param {{ uci: string, san: string | null }} move */
export function createArrow(move, brush = "green") {
  const [orig, dest] = getMoveSquares(move);
  return { orig, dest, brush };
}

/** Formats the evaluation after `move`, or returns "" if it has none. @param {Move | undefined} move */
export function formatEvaluation(move) {
  if (typeof move?.mate_in === "number") return `#${move.mate_in}`;
  return move?.eval?.toLocaleString("en", { signDisplay: "exceptZero", minimumFractionDigits: 1 }) ?? "";
}

/** The symbols of the common NAGs. @type {Record<number, string>} */
const NAG_SYMBOLS = {
  ...{ 1: "!", 2: "?", 3: "!!", 4: "??", 5: "!?", 6: "?!", 7: "□", 10: " =", 13: " ∞", 14: " ⩲", 15: " ⩱", 16: " ±" },
  ...{ 17: " ∓", 18: " +−", 19: " −+", 22: " ⨀", 23: " ⨀", 32: " ⟳", 33: " ⟳", 36: " ↑", 37: " ↑", 40: " →" },
  ...{ 41: " →", 44: " =/∞", 45: " =/∞", 132: " ⇆", 133: " ⇆", 138: " ⨁", 139: " ⨁", 140: " ∆", 146: " N" },
};

/** @param {Move} move */
export const formatNags = ({ nags = [] }) => nags.map((nag) => NAG_SYMBOLS[nag] ?? ` $${nag}`).join("");
