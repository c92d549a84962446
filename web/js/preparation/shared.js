/** The parts that the player tab and the repertoire tab share. */

import { submitBoardText } from "../board/paste.js";
import { pushState, state } from "../core/state.js";
import { html } from "../lit.js";
import { readPlayer } from "../query/filters.js";
import { renderToggles, toChoices } from "../ui/controls.js";

/** @import { Color } from "../chessground.js" */
/** @import { ColorCounts } from "../core/replies.js" */

/** The colour of the player filter takes precedence. */
export const getColor = () => /** @type {Color} */ (readPlayer(state.q).color || state.color);

export function renderColorToggles() {
  const filterColor = readPlayer(state.q).color;
  const choices = toChoices({ white: "With White", black: "With Black" });
  return renderToggles({
    id: "color",
    label: "Colour",
    choices: choices.filter(({ value }) => !filterColor || value === filterColor),
    value: getColor(),
    onChange: (color) => pushState({ color, flip: color === "black" }),
  });
}

/** Converts results by colour to those of the chosen side. @param {ColorCounts} counts */
export const toOwnOutcomes = ({ white, draws, black }) =>
  getColor() === "white" ? { wins: white, draws, losses: black } : { wins: black, draws, losses: white };

/**
 * Renders a button that puts a line on the board, above the name of its opening.
 * @param {{ line: string, fen: string, text?: string, openingName?: string | null, level?: number }} options
 */
export function renderLine({ line, fen, text = line, openingName, level = 0 }) {
  const showLine = () => submitBoardText(line.startsWith("1. ") ? line : fen);
  return html`<div class="line" .style=${`--level: ${level}`}>
    <button class="link" title="Put this line on the board" @click=${showLine}>${text || "Starting position"}</button>
    <small class="muted">${openingName}</small>
  </div>`;
}
