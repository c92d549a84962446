/** The sections of the report on a player. */

import { html, nothing } from "../lit.js";
import { renderLineChart } from "../ui/chart.js";
import { capitalize, formatCount, formatNumber, formatPercent } from "../ui/format.js";
import { formatPerspective, renderScoreBar } from "../ui/score.js";
import { renderTable } from "../ui/table.js";
import { renderLine } from "./shared.js";

/** @import { ColorReport, OpeningLine, PlayerReport } from "../core/replies.js" */
/** @import { Perspective } from "../ui/score.js" */

/** @param {number | null} value */
const formatOptionalPercent = (value) => (value === null ? null : formatPercent(value));

/** @param {number | null} value */
const formatSeconds = (value) => (value === null ? null : `${value.toFixed(1)} s`);

/** @param {OpeningLine} line */
const renderOpeningLine = ({ line, fen, opening }) => renderLine({ line, fen, openingName: opening?.name });

/** @param {string} heading @param {unknown[]} rows @param {() => unknown} renderContent */
const renderSection = (heading, rows, renderContent) =>
  rows.length ? html`<h3>${heading}</h3>${renderContent()}` : nothing;

/** @param {PlayerReport} report @param {Perspective} perspective */
export function renderOverview({ white, black, first_date: firstDate, last_date: lastDate }, perspective) {
  const rows = [
    { label: "White", ...white.results },
    { label: "Black", ...black.results },
  ].filter(({ games }) => games > 0);
  return html`<h3>Results ${
    firstDate
      ? html`<span
    class="muted">from ${firstDate} to ${lastDate}</span>`
      : nothing
  }</h3>
    ${renderTable("player-results", rows, [
      { heading: "With", render: (row) => row.label },
      { heading: "Games", render: (row) => formatNumber(row.games) },
      { heading: formatPerspective(perspective), kind: "bar", render: (row) => renderScoreBar(row, perspective) },
      { heading: "Score", render: (row) => formatOptionalPercent(row.score) },
      { heading: "Expected", render: (row) => formatOptionalPercent(row.expected_score) },
    ])}`;
}

/** Renders the rating history at the speed with the most games. @param {PlayerReport} report */
export function renderRatingHistory({ ratings }) {
  const countGames = (/** @type {typeof ratings} */ periods) => periods.reduce((sum, { games }) => sum + games, 0);
  const histories = [...Map.groupBy(ratings, ({ speed }) => speed).values()];
  const [periods] = histories.sort((a, b) => countGames(b) - countGames(a));
  if (!periods) return nothing;
  const isMonthly = periods[0].period.includes("-");
  const points = periods.map(({ period, rating }) => {
    const [year, month] = period.split("-").map(Number);
    return { label: period, x: isMonthly ? 12 * year + month - 1 : year, value: rating, margin: null };
  });
  const formatMonth = (/** @type {number} */ x) => `${Math.floor(x / 12)}-${String((x % 12) + 1).padStart(2, "0")}`;
  const speed = periods[0].speed ? ` in ${periods[0].speed}` : "";
  const title = `Rating${speed}, with a peak of ${Math.max(...periods.map(({ peak }) => peak))}`;
  return renderLineChart(points, {
    title,
    formatValue: String,
    formatX: isMonthly ? formatMonth : String,
    isZeroBased: false,
  });
}

/** @param {ColorReport} report @param {string | null} recentSince */
export function renderColorReport({ lines, weak_lines: weakLines, changes }, recentSince) {
  const renderMainLines = () =>
    renderTable("main-lines", lines, [
      {
        heading: "Line",
        render: (row) => renderLine({ ...row, text: row.continuation, openingName: row.opening?.name }),
      },
      { heading: "Games", render: (row) => formatNumber(row.games) },
      { heading: "Share", render: (row) => formatPercent(row.share) },
      { heading: "Score", render: (row) => formatOptionalPercent(row.score) },
      { heading: "Last", render: (row) => row.last_date?.slice(0, 4) },
    ]);
  const renderWeakLines = () =>
    renderTable("weak-lines", weakLines, [
      { heading: "Line", render: renderOpeningLine },
      { heading: "Games", render: (row) => formatNumber(row.games) },
      { heading: "Score", render: (row) => formatOptionalPercent(row.score) },
      { heading: "Expected", render: (row) => formatOptionalPercent(row.expected_score) },
    ]);
  const renderChanges = () =>
    renderTable("changes", changes, [
      { heading: "Choice", render: renderOpeningLine },
      { heading: "Earlier", render: (row) => formatPercent(row.earlier_share) },
      { heading: "Recently", render: (row) => formatPercent(row.recent_share) },
    ]);
  return [
    renderSection("Main lines", lines, renderMainLines),
    renderSection("Lines that score below expectation", weakLines, renderWeakLines),
    renderSection(`Changes since ${recentSince}`, changes, renderChanges),
  ];
}

/** @param {PlayerReport} report */
export function renderMoveQuality({ accuracy, clock }) {
  const renderAccuracy = () =>
    renderTable("accuracy", accuracy, [
      { heading: "Phase", render: (row) => capitalize(row.phase) },
      { heading: "Moves", render: (row) => formatNumber(row.moves) },
      { heading: "Accuracy", render: (row) => formatPercent(row.accuracy / 100) },
      { heading: "Blunders", render: (row) => formatOptionalPercent(row.blunder_rate) },
    ]);
  const renderClockUse = () =>
    renderTable("clock-use", clock, [
      {
        heading: "Speed",
        render: ({ speed, games }) =>
          html`${capitalize(speed ?? "unknown")} <small class="muted">${formatCount(games, "game")}</small>`,
      },
      { heading: "Opening", render: (row) => formatSeconds(row.opening_seconds) },
      { heading: "Middle", render: (row) => formatSeconds(row.middlegame_seconds) },
      { heading: "Ending", render: (row) => formatSeconds(row.endgame_seconds) },
      { heading: "Games in time trouble", render: (row) => formatPercent(row.time_trouble_rate) },
    ]);
  return [
    renderSection("Accuracy, with both colours", accuracy, renderAccuracy),
    renderSection("Time per move, with both colours", clock, renderClockUse),
  ];
}
