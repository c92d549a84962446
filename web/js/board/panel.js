/** The board panel: its layout, its buttons and their keyboard shortcuts. */

import { runAfterRender } from "../core/scheduler.js";
import { RESET_BOARD, pushState, state, updateState } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { renderExamples } from "../query/examples.js";
import { addPositionTerm, isScoutfishQuery } from "../query/terms.js";
import { getElement, renderToggles, toChoices } from "../ui/controls.js";
import { renderStatus } from "../ui/status.js";
import { renderEvaluationGraph } from "./evaluation-graph.js";
import { renderGameDetails, renderPlayerBar } from "./game-header.js";
import { formatPositionTerm, getLinePatch, getPlayedLine, goToPly, useLegalMoves } from "./line.js";
import { board, boardElement } from "./main-board.js";
import { renderPromotionDialog, syncPosition } from "./move-input.js";
import { renderMoveList } from "./move-list.js";
import { renderTextInput, renderTextStatus } from "./paste.js";
import { renderPatternControls, syncPattern } from "./pattern-editor.js";

/** @import { Line } from "./line.js" */

/** Exceeds the length of any game. */
const MAX_PLY = 1_000_000;

/** @type {Record<string, string>} */
const BUTTON_IDS_BY_KEY = { arrowleft: "back", arrowright: "forward", home: "first", end: "last", f: "flip" };

export function initShortcuts() {
  addEventListener("keydown", (event) => {
    const selector = "textarea, select, input:not([type=checkbox]), dialog *";
    const isEditing = event.target instanceof Element && event.target.matches(selector);
    const button = getElement(BUTTON_IDS_BY_KEY[event.key?.toLowerCase()]);
    if (isEditing || event.altKey || event.ctrlKey || event.metaKey || !button) return;
    event.preventDefault();
    button.click();
  });
}

/** @param {Line} line */
function findPosition(line) {
  const q = addPositionTerm(isScoutfishQuery(state.q) ? "" : state.q, formatPositionTerm(line));
  pushState({ ...getLinePatch(getPlayedLine(line)), q, pane: "results" });
}

/** @param {Line} line */
function renderNavigation(line) {
  // A step that is taken while the line is loading applies once it has loaded.
  const currentPly = line.isReady ? line.ply : state.ply;
  const buttons = [
    { id: "first", symbol: "«", label: "First position (Home)", ply: 0 },
    { id: "back", symbol: "‹", label: "Previous move (←)", ply: currentPly - 1 },
    { id: "forward", symbol: "›", label: "Next move (→)", ply: currentPly + 1 },
    { id: "last", symbol: "»", label: "Last position (End)", ply: MAX_PLY },
  ].map(
    ({ id, symbol, label, ply }) =>
      html`<button id=${id} aria-label=${label} title=${label} @click=${() => goToPly(line, ply)}>${symbol}</button>`,
  );
  return html`<div id="navigation" class="toolbar">
    <div class="steps">${buttons}</div>
    <button id="reset" title="Return to the starting position" @click=${() => pushState(RESET_BOARD)}>Reset</button>
    <button id="find-position" title="Add this position to the query" ?disabled=${!formatPositionTerm(line)}
      @click=${() => findPosition(line)}>Find position</button>
  </div>`;
}

/**
 * The bars above and below the board have a fixed height in all modes, so that the board never moves.
 * @param {Line} line
 */
export function renderBoardPanel(line) {
  const legal = useLegalMoves(line);
  const game = state.patternMode ? undefined : line.game;
  const [topColor, bottomColor] = state.flip
    ? /** @type {const} */ (["white", "black"])
    : /** @type {const} */ (["black", "white"]);
  runAfterRender(() => {
    if (board.state.orientation !== bottomColor) board.set({ orientation: bottomColor });
    if (state.patternMode) syncPattern();
    else syncPosition(line, legal.data);
  });
  const modeToggles = renderToggles({
    id: "mode",
    label: "Board mode",
    choices: toChoices({ play: "Play moves", pattern: "Place pieces" }),
    value: state.patternMode ? "pattern" : "play",
    onChange: (mode) => pushState(mode === "play" ? { patternMode: false } : { ...RESET_BOARD, patternMode: true }),
  });
  const isUnused = !game && !state.patternMode && !line.moves.length;
  const renderPlayControls = () => html`
    <div class="board-bar">${game ? renderPlayerBar(line, bottomColor) : renderTextInput()}</div>
    ${renderNavigation(line)} ${renderEvaluationGraph(line)} ${renderMoveList(line)}
    ${game ? renderGameDetails(game) : nothing}`;
  return html`<section id="board-panel" class="card" aria-label="Board">
    <div class="board-bar">
      ${game ? renderPlayerBar(line, topColor) : modeToggles}
      <button id="flip" title="Turn the board (F)" @click=${() => updateState({ flip: !state.flip })}>Flip</button>
    </div>
    <div class="frame">${boardElement}</div>
    ${state.patternMode ? renderPatternControls() : renderPlayControls()}
    <div id="board-status">
      ${renderStatus(line.request ?? legal, "Loading the position…")}${renderTextStatus(line, legal)}
    </div>
    ${isUnused ? html`<div id="examples"><h2>Try an example</h2>${renderExamples()}</div>` : nothing}
    ${renderPromotionDialog(line)}
  </section>`;
}
