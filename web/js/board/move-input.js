/** Moves that are played by dragging or tapping on the main board, and the promotion chooser. */

import { retryRequests } from "../core/requests.js";
import { runAfterRender, scheduleRender } from "../core/scheduler.js";
import { html } from "../lit.js";
import { getElement, renderPiece } from "../ui/controls.js";
import { getFen, playMove } from "./line.js";
import { board, configureBoard, invalidateBoard } from "./main-board.js";
import { ROLES, getMoveSquares, getTurn } from "./notation.js";

/** @import { Key } from "../chessground.js" */
/** @import { Move } from "../core/replies.js" */
/** @import { Line } from "./line.js" */

/** The drops that wait for the legal moves of their position, in order. @type {{ from: Key, to: Key }[]} */
const pendingDrops = [];
/** The moves that the promotion chooser offers. @type {Move[]} */
let promotions = [];

addEventListener("popstate", () => void pendingDrops.splice(0));

const getPromotionDialog = () => /** @type {HTMLDialogElement} */ (getElement("promotion"));

/** Returns the two drop targets of `move`, which differ only for castling. @param {Move} move */
const getDropTargets = (move) => [/** @type {Key} */ (move.uci.slice(2, 4)), getMoveSquares(move)[1]];

/** @param {Key} from @param {Key} to */
function handleDrop(from, to) {
  pendingDrops.push({ from, to });
  invalidateBoard();
  board.set({ movable: { free: true, color: "both" } });
  retryRequests();
}

/** Plays the first pending drop. An illegal one discards the rest. @param {Line} line @param {Move[]} legalMoves */
function applyPendingDrop(line, legalMoves) {
  const [{ from, to }] = pendingDrops.splice(0, 1);
  const exactMatches = legalMoves.filter((move) => move.uci.startsWith(from + to));
  const moves = exactMatches.length
    ? exactMatches
    : legalMoves.filter((move) => move.uci.startsWith(from) && getDropTargets(move).includes(to));
  if (moves.length === 1) return playMove(line, moves[0].uci);
  pendingDrops.length = 0;
  promotions = moves.toSorted((a, b) => "qrbn".indexOf(a.uci[4]) - "qrbn".indexOf(b.uci[4]));
  if (promotions.length) runAfterRender(() => getPromotionDialog().showModal());
  scheduleRender();
}

/**
 * Displays the position of `line`. Any drop is accepted until `legalMoves` is known.
 * @param {Line} line @param {Move[]} [legalMoves]
 */
export function syncPosition(line, legalMoves) {
  if (pendingDrops.length && legalMoves) return applyPendingDrop(line, legalMoves);
  if (pendingDrops.length || promotions.length || !line.isReady) return;
  const fen = getFen(line, line.ply);
  const lastMove = line.moves[line.ply - 1];
  /** @type {Map<Key, Key[]>} */
  const dests = new Map();
  for (const move of legalMoves ?? []) {
    const [from] = getMoveSquares(move);
    dests.set(from, [...(dests.get(from) ?? []), ...getDropTargets(move)]);
  }
  configureBoard([fen, lastMove?.uci, Boolean(legalMoves)], {
    fen,
    turnColor: getTurn(fen),
    lastMove: lastMove && getMoveSquares(lastMove),
    check: /[+#]$/.test(lastMove?.san ?? ""),
    movable: { free: !legalMoves, color: getTurn(fen), dests, events: { after: handleDrop } },
    draggable: { deleteOnDropOff: false },
    selectable: { enabled: true },
    drawable: { autoShapes: [] },
  });
}

/** @param {Line} line */
export function renderPromotionDialog(line) {
  const color = getTurn(getFen(line, line.ply));
  const buttons = promotions.map(({ uci }) => {
    const role = ROLES[uci[4]];
    return html`<button class="piece" aria-label="${color} ${role}" @click=${() => playMove(line, uci)}>
      ${renderPiece(color, role)}
    </button>`;
  });
  const handleClose = () => {
    promotions = [];
    scheduleRender();
  };
  return html`<dialog id="promotion" aria-label="Promote to" @click=${() => getPromotionDialog().close()}
    @close=${handleClose}><div class="cg-wrap">${buttons}</div></dialog>`;
}
