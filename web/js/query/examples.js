/** Example searches. */

import { RESET_BOARD, pushState } from "../core/state.js";
import { html } from "../lit.js";

/** @import { State } from "../core/state.js" */

/** @type {Record<string, Partial<State> & { q: string }>} */
const EXAMPLES = {
  "Short wins by mate": { q: "gives_mate and move_number <= 25" },
  "Morphy's sacrifices": { q: 'player ~ "Morphy" and (queen_sacrifice or exchange_sacrifice)' },
  "Replies to the Sicilian": { q: 'line "1. e4 c5"', tab: "stats", by: "move" },
  "Both bishops given up": { q: "flipcolor(white plays Bxh7+ next black plays Kxh7 then within 6 white plays Bxg7)" },
  "A king hunt": { q: "flipcolor(check and k on a-h1-4 and Q and count([RBN]) >= 3)" },
  "Long rook endings": { q: "material KRP*vKRP* for 20" },
  "A knight settles on d5": { q: "N on d5 and not p attacks d5 for 10" },
  "Where knights go": { q: "move from [Nn]", tab: "heatmap", map: "to", each: true },
  "Where kings are mated": { q: "mate", tab: "heatmap" },
};

/** @param {Partial<State>} patch */
export const runExample = (patch) =>
  pushState({
    ...RESET_BOARD,
    tab: "games",
    pane: "results",
    each: false,
    patternMode: false,
    map: "",
    measure: "",
    ...patch,
  });

export const renderExamples = () =>
  html`<div class="chips">
    ${Object.entries(EXAMPLES).map(
      ([label, patch]) =>
        html`<button class="chip" title=${patch.q} @click=${() => runExample(patch)}>${label}</button>`,
    )}
  </div>`;
