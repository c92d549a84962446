/** The pattern editor on the main board. The pattern is stored in the query text, as an ordinary `board` term. */

import { scheduleRender } from "../core/scheduler.js";
import { pushState, state } from "../core/state.js";
import { html } from "../lit.js";
import { addPositionTerm, isScoutfishQuery, joinQuery, splitQuery } from "../query/terms.js";
import { getInput, renderCheckbox, renderPiece } from "../ui/controls.js";
import { board, boardElement, configureBoard, invalidateBoard } from "./main-board.js";
import { ROLES } from "./notation.js";

/** @import { Color, Key, Piece } from "../chessground.js" */

const EMPTY_PLACEMENT = "8/8/8/8/8/8/8/8";
const PLAIN_TERM_SOURCE = 'board "[1-8a-zA-Z/]*"';
const MIRRORED_TERM_SOURCE = `mirror\\(${PLAIN_TERM_SOURCE}\\)|${PLAIN_TERM_SOURCE}`;
const BOARD_TERM_REGEX = new RegExp(`flipcolor\\((?:${MIRRORED_TERM_SOURCE})\\)|${MIRRORED_TERM_SOURCE}`);

/** @type {Piece} */
let selectedPiece = { color: "white", role: "pawn" };

/** @typedef {{ placement: string, isEitherColor: boolean, isEitherWing: boolean }} Pattern */

/** @returns {Pattern} */
function readPattern() {
  const term = BOARD_TERM_REGEX.exec(state.q)?.[0] ?? "";
  const placement = term.split('"')[1] ?? EMPTY_PLACEMENT;
  return { placement, isEitherColor: term.includes("flipcolor("), isEitherWing: term.includes("mirror(") };
}

function removeBoardTerm() {
  const { definitions, terms } = splitQuery(state.q.replace(BOARD_TERM_REGEX, "true"));
  return joinQuery({ definitions, terms: terms.filter((term) => term !== "true" && term !== "ever(true)") });
}

/** @param {Partial<Pattern>} patch */
function writePattern(patch) {
  const { placement, isEitherColor, isEitherWing } = { ...readPattern(), ...patch };
  let term = `board "${placement}"`;
  if (isEitherWing) term = `mirror(${term})`;
  if (isEitherColor) term = `flipcolor(${term})`;
  invalidateBoard();
  if (placement === EMPTY_PLACEMENT) pushState({ q: removeBoardTerm() });
  else if (BOARD_TERM_REGEX.test(state.q)) pushState({ q: state.q.replace(BOARD_TERM_REGEX, term) });
  else pushState({ q: addPositionTerm(isScoutfishQuery(state.q) ? "" : state.q, term) });
}

/** Removes the piece on `square` if it equals `selectedPiece`, and otherwise sets it to that. @param {Key} square */
function togglePiece(square) {
  const piece = board.state.pieces.get(square);
  const isSelectedPiece = piece?.color === selectedPiece.color && piece.role === selectedPiece.role;
  board.setPieces(new Map([[square, isSelectedPiece ? undefined : { ...selectedPiece }]]));
  writePattern({ placement: board.getFen() });
}

/** A `pointerdown` and `pointerup` on the same square toggle a piece. Chessground handles drags between squares. */
export function initPatternEditor() {
  const getSquare = (/** @type {PointerEvent} */ event) => board.getKeyAtDomPos([event.clientX, event.clientY]);
  /** @type {Key | undefined} */
  let pressedSquare;
  boardElement.onpointerdown = (event) => {
    pressedSquare = event.button === 0 ? getSquare(event) : undefined;
  };
  boardElement.onpointerup = (event) => {
    if (state.patternMode && pressedSquare && pressedSquare === getSquare(event)) togglePiece(pressedSquare);
    pressedSquare = undefined;
  };
  board.set({ events: { change: () => state.patternMode && writePattern({ placement: board.getFen() }) } });
}

export function syncPattern() {
  const { placement } = readPattern();
  configureBoard([placement], {
    fen: placement,
    lastMove: undefined,
    check: false,
    movable: { free: true, color: "both", dests: undefined, events: { after: undefined } },
    draggable: { deleteOnDropOff: true },
    selectable: { enabled: false },
    drawable: { autoShapes: [] },
  });
}

/** @param {Color} color */
const renderPaletteRow = (color) =>
  Object.values(ROLES).map((role) => {
    const selectPiece = () => {
      selectedPiece = { color, role };
      scheduleRender();
    };
    const startDrag = (/** @type {MouseEvent} */ event) => {
      board.state.dom.bounds.clear();
      board.dragNewPiece({ color, role }, event, true);
    };
    const isSelected = color === selectedPiece.color && role === selectedPiece.role;
    return html`<button class="piece" aria-label="${color} ${role}" aria-pressed=${isSelected} @click=${selectPiece}
      @mousedown=${startDrag}>${renderPiece(color, role)}</button>`;
  });

/** Toggles the selected piece once the input has the name of a square. @param {Event} event */
function handleSquareInput(event) {
  const square = getInput(event).value.trim().toLowerCase();
  if (!/^[a-h][1-8]$/.test(square)) return;
  getInput(event).value = "";
  togglePiece(/** @type {Key} */ (square));
}

export function renderPatternControls() {
  const { placement, isEitherColor, isEitherWing } = readPattern();
  const isDisabled = placement === EMPTY_PLACEMENT;
  return html`<div id="palette" class="cg-wrap" role="group" aria-label="Pieces">
      ${renderPaletteRow("white")}${renderPaletteRow("black")}
    </div>
    <div class="toolbar">
      ${renderCheckbox({
        id: "either-colour",
        label: "Either colour",
        isChecked: isEitherColor,
        isDisabled,
        onChange: (isChecked) => writePattern({ isEitherColor: isChecked }),
      })}
      ${renderCheckbox({
        id: "either-wing",
        label: "Either wing",
        isChecked: isEitherWing,
        isDisabled,
        onChange: (isChecked) => writePattern({ isEitherWing: isChecked }),
      })}
      <input id="square" size="6" aria-label="Square" placeholder="Square" autocomplete="off"
        @input=${handleSquareInput} />
      <button id="clear" @click=${() => writePattern({ placement: EMPTY_PLACEMENT })}>Clear</button>
    </div>
    <p class="hint">Pick a piece, then its square. Pick the square again to take it off. Other squares may hold anything.</p>`;
}
