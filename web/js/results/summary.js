/** The count and the score of the selected games, the description of the selection, and the server's notes. */

import { formatMovetext } from "../board/notation.js";
import { RESET_BOARD, getSearchPatch, isPreparationTab, pushState, state } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { readPlayer, writePlayer } from "../query/filters.js";
import { useTotals } from "../query/selection.js";
import { isScoutfishQuery } from "../query/terms.js";
import { renderCheckbox, renderInlineCode } from "../ui/controls.js";
import { capitalize, formatCount } from "../ui/format.js";
import { WHITE_PERSPECTIVE, createPerspective, formatPerspective, renderScoreBar } from "../ui/score.js";
import { renderStatus } from "../ui/status.js";

/** @import { Note, StatsResponse } from "../core/replies.js" */
/** @import { Selection } from "../query/selection.js" */

/** The number of plies that the description of a position lists. */
const MAX_LISTED_PLIES = 12;

/** Returns the side whose outcomes `stats` counts. @param {StatsResponse} stats @param {Selection} selection */
export function getPerspective({ flips }, { as }) {
  if (as) return createPerspective(as[0]);
  return flips ? createPerspective("Side with the pattern") : WHITE_PERSPECTIVE;
}

/** @param {StatsResponse} stats */
export const formatMatchCount = ({ matches }) => formatCount(matches, state.each ? "moment" : "game");

/** @param {string} label @param {unknown} content @param {() => void} onRemove */
const renderCriterion = (label, content, onRemove) =>
  html`<span class="criterion"><span>${content}</span><button aria-label=${label} title=${label}
    @click=${onRemove}>×</button></span>`;

/** @param {Selection} selection */
function renderScope({ query, line }) {
  const hasQuery = query !== "true";
  if (!hasQuery && isPreparationTab(state)) return "All games. A query or a filter narrows them.";
  if (!hasQuery && !line) return "All games. A query, a filter or a move narrows them.";
  const queryCriterion = renderCriterion("Remove the query", html`<code>${query}</code>`, () =>
    pushState(getSearchPatch("")),
  );
  if (!line) {
    const remark = isScoutfishQuery(query) ? "Scoutfish JSON does not combine with the board or the filters." : "";
    return html`Matching ${queryCriterion} ${remark}`;
  }
  const movetext = formatMovetext(line.start, line.moves.slice(0, line.ply));
  const lastMoves = line.ply > MAX_LISTED_PLIES ? `… ${/\d+\.+ \S+( \S+)?$/.exec(movetext)?.[0]}` : movetext;
  const position = line.ply ? `the position after ${lastMoves}` : `the position ${line.start.split(" ")[0]}`;
  const positionCriterion = renderCriterion("Remove the position", position, () => pushState(RESET_BOARD));
  return hasQuery
    ? html`Matching ${queryCriterion} and reaching ${positionCriterion}`
    : html`Reaching ${positionCriterion}`;
}

/** @param {Selection} selection */
const renderOwnCheckbox = ({ player, isHeaderOnly, requiresPlayer }) =>
  player && !isHeaderOnly
    ? renderCheckbox({
        id: "own",
        label: `Only patterns and moves by ${player}`,
        isChecked: state.own || requiresPlayer,
        isDisabled: requiresPlayer,
        onChange: (own) => pushState({ own }),
      })
    : nothing;

/** Renders a note, with a button for each name that it suggests for the player. @param {Note} note */
function renderNote({ kind, message, names }) {
  const player = readPlayer(state.q);
  const isSuggestion = kind === "unknown_value" && player.name && message.includes(`"${player.name}"`);
  const buttons = (isSuggestion ? names : []).map(({ name }) => {
    const applyName = () => pushState(getSearchPatch(writePlayer(state.q, { ...player, name })));
    return html` <button class="fix" @click=${applyName}><bdi>${name}</bdi></button>`;
  });
  return html`<p class="note">${renderInlineCode(capitalize(message))}${buttons}</p>`;
}

/** @param {StatsResponse} stats @param {Selection} selection @param {number | undefined} durationMs */
function renderTotals(stats, selection, durationMs) {
  const perspective = getPerspective(stats, selection);
  const [totals] = stats.groups;
  const score = () =>
    html`<div class="total-score"><small>${formatPerspective(perspective)}</small>${renderScoreBar(totals, perspective)}</div>`;
  return html`<h2>${formatMatchCount(stats)}</h2>
    <span class="muted">in ${durationMs?.toFixed(1)} ms</span>${stats.matches ? score() : nothing}`;
}

/** A count is never displayed for another selection than its own. @param {Selection} selection */
export function renderSummary(selection) {
  const request = useTotals(selection);
  const stats = request.data;
  const notes = new Map(stats?.notes?.map((note) => [note.message, note]));
  return html`<div id="summary" aria-live="polite">
      ${stats ? renderTotals(stats, selection, request.durationMs) : renderStatus(request, "Searching…")}
    </div>
    <div id="scope">${renderScope(selection)} ${renderOwnCheckbox(selection)}</div>
    <div id="notes">${[...notes.values()].map(renderNote)}</div>`;
}
