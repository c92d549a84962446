/** A read-only board, as the custom element `chess-diagram`. */

import { createArrow } from "../board/notation.js";
import { Chessground } from "../chessground.js";
import { html } from "../lit.js";

/** @import { Api } from "../chessground.js" */

class ChessDiagram extends HTMLElement {
  static observedAttributes = ["fen", "uci", "san"];
  /** @type {Api | undefined} */
  #board;

  connectedCallback() {
    const options = { viewOnly: true, coordinates: false, animation: { enabled: false }, drawable: { enabled: false } };
    this.#board = Chessground(this, options);
    this.attributeChangedCallback();
  }

  /** Chessground has event listeners on `window` until it is destroyed. */
  disconnectedCallback() {
    this.#board?.destroy();
  }

  attributeChangedCallback() {
    const uci = this.getAttribute("uci");
    const autoShapes = uci ? [createArrow({ uci, san: this.getAttribute("san") })] : [];
    this.#board?.set({ fen: this.getAttribute("fen") ?? "", drawable: { autoShapes } });
  }
}

customElements.define("chess-diagram", ChessDiagram);

/** @param {{ fen: string, uci: string | null, move: string | null }} position */
export const renderDiagram = ({ fen, uci, move }) =>
  html`<span class="frame" aria-hidden="true"><chess-diagram fen=${fen} uci=${uci ?? ""}
    san=${move ?? ""}></chess-diagram></span>`;
