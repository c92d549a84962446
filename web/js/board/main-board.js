/** The Chessground instance of the main board. It is created once, outside the templates. */

import { Chessground } from "../chessground.js";

export const boardElement = Object.assign(document.createElement("div"), {
  id: "board",
  tabIndex: 0,
  role: "group",
  ariaLabel: "Chessboard. The arrow keys step through the moves, and F turns the board.",
});

export const board = Chessground(boardElement, { premovable: { enabled: false }, autoCastle: false });

boardElement.addEventListener(
  "pointerdown",
  () => {
    // Chessground caches the board's bounding box, and prevents the default action that would move the focus.
    board.state.dom.bounds.clear();
    boardElement.focus({ preventScroll: true, focusVisible: false });
  },
  { capture: true },
);

/** @type {string | undefined} */
let appliedKey;

/**
 * Applies `config` unless `key` is that of the previous call, so that a render does not interrupt a drag.
 * @param {unknown[]} key @param {Parameters<typeof board.set>[0]} config
 */
export function configureBoard(key, config) {
  if (appliedKey === JSON.stringify(key)) return;
  appliedKey = JSON.stringify(key);
  board.set(config);
}

/** Makes the next `configureBoard` apply, after the user has changed the pieces. */
export const invalidateBoard = () => void (appliedKey = undefined);
