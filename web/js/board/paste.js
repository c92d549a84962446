/** Puts typed or pasted text on the board: a move, a FEN or a PGN. */

import { useRequest } from "../core/requests.js";
import { runAfterRender, scheduleRender } from "../core/scheduler.js";
import { pushState } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { getElement } from "../ui/controls.js";
import { renderStatus } from "../ui/status.js";
import { getFen, getLinePatch, playMove } from "./line.js";

/** @import { Move } from "../core/replies.js" */
/** @import { RequestState } from "../core/requests.js" */
/** @import { Line } from "./line.js" */

/** The text that is being resolved, or that was rejected. */
let submittedText = "";
/** The position in which it was submitted. It is discarded in any other. @type {string | undefined} */
let submittedFen;

const getTextInput = () => /** @type {HTMLInputElement} */ (getElement("move-text"));

/** Submits a FEN or a PGN, or a move in SAN or UCI. @param {string} text */
export function submitBoardText(text) {
  submittedText = text.trim();
  submittedFen = undefined;
  scheduleRender();
}

/** Requests the line of a FEN or a PGN. @param {string} text */
export function useParsedLine(text) {
  return /^(\w+\/){7}\w/.test(text) ? useRequest("position", { fen: text }) : useRequest("line", { pgn: text });
}

/** @param {string} notation */
const normalizeMove = (notation) => notation.replace(/[x=+#!?-]/g, "").replaceAll("0", "O");

/** Prefers an exact match, since `bc4` and `Bc4` may both be legal. @param {Move[]} legalMoves @param {string} text */
function findMove(legalMoves, text) {
  const notation = normalizeMove(text);
  return (
    legalMoves.find(({ san, uci }) => normalizeMove(san) === notation || uci === notation) ??
    legalMoves.find(({ san }) => normalizeMove(san).toLowerCase() === notation.toLowerCase())
  );
}

/** @param {() => void} applyText */
function acceptText(applyText) {
  runAfterRender(() => {
    if (getTextInput()?.value.trim() === submittedText) getTextInput().value = "";
    submitBoardText("");
    applyText();
  });
  return nothing;
}

/**
 * Applies the submitted text once it is resolved, and renders its status.
 * @param {Line} line @param {RequestState<Move[]>} legal
 */
export function renderTextStatus(line, legal) {
  const fen = line.isReady ? getFen(line, line.ply) : submittedFen;
  submittedFen ??= fen;
  if (fen !== submittedFen) submittedText = "";
  if (!submittedText) return nothing;
  if (/^[\w=+#!?-]{2,8}$/.test(submittedText)) {
    if (!legal.data) return nothing;
    const move = findMove(legal.data, submittedText);
    if (move) return acceptText(() => playMove(line, move.uci));
    return html`<p class="status failed" role="alert"><span>${submittedText} is not a legal move here.</span></p>`;
  }
  const request = useParsedLine(submittedText);
  const parsedLine = request.data;
  if (!parsedLine) return renderStatus(request, "Reading the moves…");
  return acceptText(() => pushState({ ...getLinePatch(parsedLine), pane: "board" }));
}

export function renderTextInput() {
  const handleKey = (/** @type {KeyboardEvent} */ { key }) => key === "Enter" && submitBoardText(getTextInput().value);
  return html`<input id="move-text" aria-label="A move, FEN or PGN" placeholder="Type a move, or paste a FEN or PGN"
    enterkeyhint="go" autocomplete="off" autocapitalize="off" spellcheck="false" @keydown=${handleKey}
    @input=${() => submitBoardText("")} />`;
}

/** Handles a paste anywhere but in another text field. An `input` would drop the line breaks of a PGN. */
export function initPaste() {
  addEventListener("paste", (event) => {
    if (event.target instanceof Element && event.target.matches("textarea, input:not(#move-text)")) return;
    event.preventDefault();
    submitBoardText(event.clipboardData?.getData("text") ?? "");
  });
}
