/** The repertoire tab: compares a repertoire with the selected games. */

import { formatMoveNumber } from "../board/notation.js";
import { useRequest } from "../core/requests.js";
import { pushState, state, updateState } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { openGame } from "../results/games.js";
import { renderNotice, renderSelect } from "../ui/controls.js";
import { formatGameDetails, formatNumber, formatPercent } from "../ui/format.js";
import { createPerspective, formatPerspective, renderScoreBar } from "../ui/score.js";
import { createResponseView } from "../ui/status.js";
import { renderTable } from "../ui/table.js";
import { renderRepertoireInput } from "./repertoire-input.js";
import { getColor, renderColorToggles, renderLine, toOwnOutcomes } from "./shared.js";

/** @import { Conflict, Deviation, RepertoireLine, RepertoireResponse } from "../core/replies.js" */
/** @import { Selection } from "../query/selection.js" */

const PAGE_SIZE = 25;

/** @type {Record<string, string>} */
const CAUSE_LABELS = {
  game_ends: "The game ends",
  repertoire_ends: "The repertoire ends",
  own_move: "Own side deviates",
  opponent_move: "The opponent deviates",
  transposition: "Transposes back",
};

/** @param {RepertoireLine[]} rows */
function renderLines(rows) {
  const perspective = createPerspective(getColor() === "white" ? "White" : "Black");
  const getDescription = (/** @type {RepertoireLine} */ { opening_name: name, cause = "opponent_move" }) =>
    formatGameDetails(name, cause === "opponent_move" ? null : CAUSE_LABELS[cause]);
  return renderTable("repertoire-rows", rows, [
    { heading: "Line", render: (row) => renderLine({ ...row, openingName: getDescription(row) }) },
    { heading: "Chance", render: (row) => formatPercent(row.probability) },
    { heading: "Games", render: (row) => formatNumber(row.games) },
    {
      heading: formatPerspective(perspective),
      kind: "bar",
      render: (row) => renderScoreBar(toOwnOutcomes(row), perspective),
    },
  ]);
}

/** @param {Deviation[]} rows */
function renderDeviations(rows) {
  const renderGame = (/** @type {Deviation} */ { game, ply, white, black, result, date }) =>
    html`<div class="line">
      <button class="link" @click=${() => openGame({ game, ply, start: ply, end: ply })}>
        <bdi>${white ?? "?"}</bdi> – <bdi>${black ?? "?"}</bdi>
      </button>
      <small class="muted">${formatGameDetails(result, date)}</small>
    </div>`;
  return renderTable("repertoire-rows", rows, [
    { heading: "Game", render: renderGame },
    { heading: "Cause", kind: "text", render: (row) => CAUSE_LABELS[row.cause] },
    { heading: "Played", kind: "text", render: (row) => row.move && `${formatMoveNumber(row.fen)}\u00a0${row.move}` },
    { heading: "Prepared", kind: "text", render: (row) => row.expected.join(", ") || null },
  ]);
}

/** @param {Conflict[]} rows */
const renderConflicts = (rows) =>
  renderTable("repertoire-rows", rows, [
    { heading: "Position", render: (row) => renderLine({ ...row, openingName: row.opening_name }) },
    { heading: "Prepared moves", kind: "text", render: (row) => row.moves.join(", ") },
    { heading: "Games", render: (row) => formatNumber(row.games) },
  ]);

/** @type {Record<string, { label: string, about: string, renderRows: (rows: never[]) => unknown }>} */
const REPORTS = {
  gaps: {
    label: "Gaps",
    about: "The opponent's moves that the repertoire lacks, by the chance of meeting them.",
    renderRows: renderLines,
  },
  deviations: { label: "Deviations", about: "Where each game leaves the repertoire.", renderRows: renderDeviations },
  lines: { label: "Lines", about: "Each line, with the chance of reaching its end.", renderRows: renderLines },
  conflicts: {
    label: "Conflicts",
    about: "The positions in which the repertoire has several moves for its own side.",
    renderRows: renderConflicts,
  },
};

const renderResponse = createResponseView("Comparing…");

/** @param {Selection} selection */
function renderReport({ q, as, player }) {
  const report = Object.hasOwn(REPORTS, state.report) ? state.report : "gaps";
  const { about, renderRows } = REPORTS[report];
  const color = getColor();
  const maxRowCount = useRequest("info").data?.limits.rows ?? Infinity;
  const limit = Math.min(PAGE_SIZE * state.pages, maxRowCount);
  const where = q === "true" ? undefined : q;
  const request = useRequest("repertoire", { pgn: state.repertoire, color, report, where, as, limit });
  const renderPage = (/** @type {RepertoireResponse} */ { rows, more }) => {
    if (!rows.length) return renderNotice(`There are no ${report} in these games.`);
    const moreButton = html`<button id="more"
      @click=${() => updateState({ pages: state.pages + 1 })}>More rows</button>`;
    return html`${renderRows(/** @type {never[]} */ (rows))}${more && limit < maxRowCount ? moreButton : nothing}`;
  };
  const choices = Object.entries(REPORTS).map(([value, { label }]) => ({ value, label }));
  return html`<div class="toolbar">
      ${renderSelect({ id: "report", label: "Report", choices, value: report, onChange: (report) => pushState({ report }) })}
      ${renderColorToggles()}
    </div>
    <p class="hint">${about} ${player ? `Only the games in which ${player} has the ${color} pieces count.` : nothing}</p>
    ${renderResponse(request, renderPage)}`;
}

/** @param {Selection} selection */
export const renderRepertoireTab = (selection) =>
  html`${renderRepertoireInput()}${state.repertoire ? renderReport(selection) : nothing}`;
