/** Renders measured groups as a chart and a table. */

import { state, updateState } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { renderBarChart, renderLineChart } from "../ui/chart.js";
import { renderNotice } from "../ui/controls.js";
import { capitalize, formatNumber, formatPercent } from "../ui/format.js";
import { formatPerspective, renderScoreBar } from "../ui/score.js";
import { renderTable } from "../ui/table.js";
import { KEYS, formatExpression } from "./keys.js";
import { getScore } from "./measures.js";

/** @import { Cell } from "../core/replies.js" */
/** @import { Perspective } from "../ui/score.js" */
/** @import { Column } from "../ui/table.js" */
/** @import { Measure, MeasuredGroup } from "./measures.js" */

/** @typedef {{ name: string, measure: Measure, perspective: Perspective, isTruncated: boolean }} ReportOptions */

const PAGE_SIZE = 50;
const MAX_BAR_COUNT = 12;
/** A line chart omits the groups at either end that together have this fraction of the matches, as outliers. */
const OUTLIER_FRACTION = 0.01;
/** A line chart with at most this many groups omits none. */
const MAX_UNTRIMMED_POINT_COUNT = 60;

/** @type {Record<string, string>} */
const PIECE_NAMES = { K: "King", Q: "Queen", R: "Rook", B: "Bishop", N: "Knight", P: "Pawn" };

const getKeyLabel = () => KEYS[state.by]?.label ?? capitalize(formatExpression(state.by));

/** @param {Cell} key */
function formatKey(key) {
  if (typeof key === "boolean") return key ? "Yes" : "No";
  if (key === null) return state.by === "move" ? "Game over" : "Not recorded";
  return (state.by === "piece" && PIECE_NAMES[key]) || String(key);
}

/** @param {MeasuredGroup[]} groups */
const isNumericSeries = (groups) => state.by !== "game" && groups.some(({ key }) => typeof key === "number");

/** @param {MeasuredGroup[]} groups In descending order of count. */
function sortGroups(groups) {
  const values = KEYS[state.by]?.values;
  /** @type {(group: MeasuredGroup) => number} */
  let getRank = () => 0;
  if (state.order === "highest") getRank = ({ value }) => -(value ?? -Infinity);
  else if (state.order === "lowest") getRank = ({ value }) => value ?? Infinity;
  else if (values) getRank = ({ key }) => (key === null ? Infinity : values.indexOf(String(key)));
  else if (isNumericSeries(groups)) getRank = ({ key }) => Number(key ?? Infinity);
  return groups.toSorted((a, b) => getRank(a) - getRank(b));
}

/** @template {{ group: { count: number } }} T @param {T[]} points */
function trimOutliers(points) {
  if (points.length <= MAX_UNTRIMMED_POINT_COUNT) return points;
  const total = points.reduce((sum, { group }) => sum + group.count, 0);
  let cumulativeCount = 0;
  return points.filter(({ group }) => {
    const precedingCount = cumulativeCount;
    cumulativeCount += group.count;
    return cumulativeCount > OUTLIER_FRACTION * total && precedingCount < (1 - OUTLIER_FRACTION) * total;
  });
}

/** @param {MeasuredGroup[]} groups @param {ReportOptions} options */
function renderChart(groups, { name, measure, perspective }) {
  const data = groups.flatMap(({ key, value, ...rest }) =>
    value === null || key === null ? [] : [{ ...rest, value, label: formatKey(key), x: Number(key) }],
  );
  const heading = name === "score" ? `Score of ${perspective.subject}` : measure.heading;
  const options = { title: `${heading} by ${getKeyLabel().toLowerCase()}`, formatValue: measure.formatValue };
  if (!data.length) return nothing;
  if (!isNumericSeries(groups) || data.length < 2) return renderBarChart(data.slice(0, MAX_BAR_COUNT), options);
  const points = trimOutliers(data.toSorted((a, b) => a.x - b.x));
  const isZeroBased = name === "count" || measure.isProportion === true;
  return html`${renderLineChart(points, { ...options, isZeroBased, formatX: String })}
    <p class="hint" ?hidden=${points.length === data.length}>The rare values at either end are only in the table.</p>`;
}

/** @param {{ value: number | null, margin: number | null }} estimate @param {(value: number) => string} formatValue */
function renderEstimate({ value, margin }, formatValue) {
  if (value === null) return null;
  return html`${formatValue(value)} ${
    margin
      ? html`<small
    class="muted">±&nbsp;${formatValue(margin)}</small>`
      : nothing
  }`;
}

/** @param {ReportOptions} options */
function listColumns({ name, measure, perspective }) {
  const { population, isFrequency } = measure;
  const countHeading = isFrequency
    ? population.each
      ? "All moves"
      : "All games"
    : population.each
      ? "Moments"
      : "Games";
  /** @type {Column<MeasuredGroup>[]} */
  const columns = [
    { heading: getKeyLabel(), render: ({ key }) => html`<bdi>${formatKey(key)}</bdi>` },
    { heading: countHeading, render: ({ group }) => formatNumber(group.count) },
  ];
  if (name !== "count" && name !== "score") {
    columns.push({ heading: measure.heading, render: (row) => renderEstimate(row, measure.formatValue) });
  }
  // The outcomes would not be those of the selected games.
  if (isFrequency) return columns;
  return columns.concat(
    { heading: formatPerspective(perspective), kind: "bar", render: ({ group }) => renderScoreBar(group, perspective) },
    { heading: "Score", render: ({ group }) => renderEstimate(getScore(group), formatPercent) },
  );
}

/** @param {MeasuredGroup[]} groups @param {ReportOptions} options */
export function renderReport(groups, options) {
  if (!groups.length) return renderNotice(state.min ? "No group is that large." : "No game matches.");
  const sortedGroups = sortGroups(groups);
  const rowCount = isNumericSeries(groups) ? groups.length : PAGE_SIZE * state.pages;
  const { population, isFrequency, isProportion } = options.measure;
  const remarks = [
    options.isTruncated && `These are the ${formatNumber(groups.length)} largest groups.`,
    !isFrequency && population.each && !state.each && "Every move of these games counts.",
    isFrequency && "The rate is taken over all games that the filters and the board select.",
    isProportion && options.measure.aggregate && "It omits the moves that lack a clock or evaluation that it needs.",
    `± is the 95% margin${population.each ? ", if the moves are independent" : ""}.`,
  ];
  return html`${renderChart(sortedGroups, options)}
    <p class="hint">${remarks.filter(Boolean).join(" ")}</p>
    ${renderTable("groups", sortedGroups.slice(0, rowCount), listColumns(options))}
    ${
      rowCount < groups.length
        ? html`<button id="more"
      @click=${() => updateState({ pages: state.pages + 1 })}>More groups</button>`
        : nothing
    }`;
}
