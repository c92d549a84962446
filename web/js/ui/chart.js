/** Line and bar charts with margins. Coordinates are percentages, so that text keeps its size at any width. */

import { html, nothing, svg } from "../lit.js";

/** @typedef {{ label: string, value: number, margin: number | null }} Datum */
/** @typedef {{ title: string, formatValue: (value: number) => string }} ChartOptions */

const TARGET_TICK_COUNT = 5;

/** Returns a linear scale from round bounds to 0..100, and its ticks. @param {number[]} values */
function createScale(values, minStep = 0) {
  const min = Math.min(...values);
  const max = Math.max(...values);
  const roughStep = Math.max((max - min || Math.abs(max) || 1) / TARGET_TICK_COUNT, minStep);
  const magnitude = 10 ** Math.floor(Math.log10(roughStep));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= roughStep) ?? 10);
  const firstIndex = Math.floor(min / step);
  const stepCount = Math.max(Math.ceil(max / step) - firstIndex, 1);
  return {
    ticks: Array.from({ length: stepCount + 1 }, (_, index) => Number(((firstIndex + index) * step).toPrecision(12))),
    toPercent: (/** @type {number} */ value) =>
      Math.max(0, Math.min(100, (100 * (value / step - firstIndex)) / stepCount)),
  };
}

/** @param {Datum} datum @param {ChartOptions} options */
const formatDatum = ({ label, value, margin }, { formatValue }) =>
  `${label}: ${formatValue(value)}${margin ? ` ± ${formatValue(margin)}` : ""}`;

/**
 * @param {(Datum & { x: number })[]} points In ascending order of `x`.
 * @param {ChartOptions & { isZeroBased: boolean, formatX: (x: number) => string }} options
 */
export function renderLineChart(points, options) {
  const xValues = points.map(({ x }) => x);
  const xScale = createScale(xValues, xValues.every(Number.isInteger) ? 1 : 0);
  const yValues = points.map(({ value }) => value);
  const yScale = createScale(options.isZeroBased ? [0, ...yValues] : yValues, yValues.every(Number.isInteger) ? 1 : 0);
  const toX = (/** @type {number} */ x) => `${xScale.toPercent(x)}%`;
  const toY = (/** @type {number} */ y) => `${100 - yScale.toPercent(y)}%`;
  const marks = points.map((point, index) => {
    const { x, value, margin } = point;
    const previous = points[index - 1] ?? point;
    return svg`<line class="margin" x1=${toX(x)} x2=${toX(x)} y1=${toY(value - (margin ?? 0))}
      y2=${toY(value + (margin ?? 0))} />
      <line class="series" x1=${toX(previous.x)} y1=${toY(previous.value)} x2=${toX(x)} y2=${toY(value)} />
      <circle cx=${toX(x)} cy=${toY(value)}
        r=${points.length > 60 ? 2 : 3}><title>${formatDatum(point, options)}</title></circle>`;
  });
  return html`<figure class="chart line-chart">
    <figcaption>${options.title}</figcaption>
    <svg role="img" aria-label=${options.title}>
      ${yScale.ticks.map(
        (tick) => svg`<line class="grid" x1="0" x2="100%" y1=${toY(tick)} y2=${toY(tick)} />
          <text x="-8" y=${toY(tick)} dy="4" text-anchor="end">${options.formatValue(tick)}</text>`,
      )}
      ${xScale.ticks.map(
        (tick) => svg`<text x=${toX(tick)} y="100%" dy="18"
        text-anchor="middle">${options.formatX(tick)}</text>`,
      )}
      ${marks}
    </svg>
  </figure>`;
}

/** @param {Datum[]} data @param {ChartOptions} options */
export function renderBarChart(data, options) {
  const { toPercent } = createScale([0, ...data.map(({ value }) => value)]);
  const renderSpan = (/** @type {string} */ className, /** @type {number} */ start, /** @type {number} */ end) =>
    html`<span class=${className} .style=${`left: ${toPercent(start)}%; right: ${100 - toPercent(end)}%`}></span>`;
  const rows = data.map((datum) => {
    const { label, value, margin } = datum;
    return html`<bdi title=${label}>${label}</bdi>
      <span class="track" title=${formatDatum(datum, options)}>
        ${renderSpan("fill", Math.min(0, value), Math.max(0, value))}
        ${margin ? renderSpan("margin", value - margin, value + margin) : nothing}
      </span>
      <span>${options.formatValue(value)}</span>`;
  });
  return html`<figure class="chart bar-chart">
    <figcaption>${options.title}</figcaption>
    <div role="img" aria-label=${options.title}>${rows}</div>
  </figure>`;
}
