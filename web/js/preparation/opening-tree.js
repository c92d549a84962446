/** A player's opening tree, from the position on the board. */

import { getPositionParameters, useSelectedLine } from "../board/line.js";
import { formatMoveNumber } from "../board/notation.js";
import { html } from "../lit.js";
import { useSelectionRequest } from "../query/selection.js";
import { renderNotice } from "../ui/controls.js";
import { formatNumber } from "../ui/format.js";
import { formatPerspective, renderScoreBar } from "../ui/score.js";
import { createResponseView } from "../ui/status.js";
import { renderTable } from "../ui/table.js";
import { getColor, renderLine, toOwnOutcomes } from "./shared.js";

/** @import { TreeMove, TreeResponse } from "../core/replies.js" */
/** @import { Selection } from "../query/selection.js" */
/** @import { Perspective } from "../ui/score.js" */

const TREE_SHAPE = { depth: 4, max_branches: 3, min_share: 0.1 };

const renderResponse = createResponseView("Building the tree…");

/** @param {TreeResponse} tree @param {Perspective} perspective */
function renderTree(tree, perspective) {
  if (!tree.moves.length) return renderNotice("No finished game of the player goes on from this position.");
  /** The moves from the root to the current row. @type {{ fen: string, opening_name: string | null }[]} */
  const path = [tree];
  const renderMove = (/** @type {TreeMove} */ move) => {
    const parent = path[move.depth - 1];
    path[move.depth] = move;
    const newName = move.opening_name === parent.opening_name ? null : move.opening_name;
    const openingName = move.transposes_to ? `Transposes to ${move.transposes_to}` : newName;
    return renderLine({
      ...move,
      text: `${formatMoveNumber(parent.fen)} ${move.move}`,
      openingName,
      level: move.depth - 1,
    });
  };
  return renderTable("opening-tree", tree.moves, [
    { heading: tree.line ? `After ${tree.line}` : "Move", render: renderMove },
    { heading: "Games", render: (move) => formatNumber(move.games) },
    {
      heading: formatPerspective(perspective),
      kind: "bar",
      render: (move) => renderScoreBar(toOwnOutcomes(move), perspective),
    },
  ]);
}

/** @param {Selection} selection @param {Perspective} perspective */
export function renderOpeningTree(selection, perspective) {
  const position = getPositionParameters(useSelectedLine());
  const parameters = { ...position, ...TREE_SHAPE, where: selection.q, as: selection.as, color: getColor() };
  return html`<h3>Opening tree</h3>
    <p class="hint">The most frequent moves from the position on the board. Click one to go deeper.</p>
    ${renderResponse(useSelectionRequest(selection, "tree", parameters), (tree) => renderTree(tree, perspective))}`;
}
