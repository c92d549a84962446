/** The measures of the statistics tab: the requests for each, and its value and margin in each group. */

import { formatPositionTerm } from "../board/line.js";
import { useRequest } from "../core/requests.js";
import { state } from "../core/state.js";
import { useSelectionRequest } from "../query/selection.js";
import { addTerm, isHeaderTerm, isScoutfishQuery, joinQuery, splitQuery } from "../query/terms.js";
import { formatNumber, formatPercent } from "../ui/format.js";
import { CONDITIONS, KEYS, MOVE_EXPRESSIONS, NUMBERS, formatExpression } from "./keys.js";

/** @import { Cell, Group, StatsResponse } from "../core/replies.js" */
/** @import { RequestState } from "../core/requests.js" */
/** @import { Selection } from "../query/selection.js" */

/**
 * @typedef {object} Measure
 * @property {string} heading
 * @property {(value: number) => string} formatValue
 * @property {{ q: string, each: boolean }} population The matches that are grouped.
 * @property {boolean} [isFrequency] Whether `population` also has games that are not selected.
 * @property {"avg" | "median" | "rate"} [aggregate] The request parameter that takes `argument`.
 * @property {string} [argument]
 * @property {boolean} [isProportion] Whether the value is the fraction of the matches at which `argument` is true.
 */

/** @typedef {{ key: Cell, group: Group, value: number | null, margin: number | null }} MeasuredGroup */

/** The largest groups are fetched, and then sorted and paginated in the page. */
const MAX_GROUP_COUNT = 2000;
/** The standard normal quantile of a 95% confidence interval. */
const Z_95 = 1.96;

export const MEASURE_LABELS = {
  count: "Count",
  score: "Score",
  per_move: "Matches per move",
  per_game: "Share of games",
  avg: "Average of…",
  median: "Median of…",
  rate: "Rate of…",
};

/** Whether the query describes a moment, whose frequency can be measured. @param {Selection} selection */
export const hasFrequency = ({ isHeaderOnly, query }) => !isHeaderOnly && !isScoutfishQuery(query);

/** @param {Selection} selection */
export function getMeasureName(selection) {
  const isApplicable = !state.measure.startsWith("per_") || hasFrequency(selection);
  if (Object.hasOwn(MEASURE_LABELS, state.measure) && isApplicable) return state.measure;
  return KEYS[state.by]?.isPerMove && hasFrequency(selection) ? "per_move" : "count";
}

/** Returns the predefined arguments of a measure that takes one, by expression. @param {string} name */
export const getArgumentLabels = (name) => ({ avg: NUMBERS, median: NUMBERS, rate: CONDITIONS })[name];

/** @param {Record<string, string>} labels */
export const getArgument = (labels) => state.of || Object.keys(labels)[0];

/**
 * The filters and the board select the population, and the other terms are the condition.
 * @param {Selection} selection @param {string} name @returns {Measure}
 */
function createFrequencyMeasure({ query, line }, name) {
  const { definitions, terms } = splitQuery(query);
  const condition = joinQuery({ definitions: "", terms: terms.filter((term) => !isHeaderTerm(term)) });
  const filterTerms = [...terms.filter(isHeaderTerm), ...(line ? [`ever(${formatPositionTerm(line)})`] : [])];
  const each = name === "per_move";
  return {
    heading: each ? "Matches per move" : "Games that match",
    formatValue: formatPercent,
    population: { q: joinQuery({ definitions: "", terms: [each ? "move" : "true", ...filterTerms] }), each },
    aggregate: each ? "rate" : undefined,
    argument: joinQuery({ definitions, terms: [each ? condition : `ever(${condition})`] }),
    isProportion: true,
    isFrequency: true,
  };
}

/**
 * A selection that describes no moment is measured at every move, if the key or `argument` varies.
 * @param {Selection} selection @param {string} argument
 */
function getPopulation({ q, isHeaderOnly, line }, argument) {
  const isPerMove =
    isHeaderOnly && !line && [state.by, argument].some((expression) => MOVE_EXPRESSIONS.has(expression));
  return isPerMove ? { q: addTerm(q, "move"), each: true } : { q, each: state.each };
}

/** @param {Selection} selection @param {string} name @returns {Measure} */
export function createMeasure(selection, name) {
  if (name.startsWith("per_")) return createFrequencyMeasure(selection, name);
  const labels = getArgumentLabels(name);
  const argument = labels ? getArgument(labels) : "";
  const population = getPopulation(selection, argument);
  if (name === "score") return { heading: "Score", formatValue: formatPercent, population };
  if (!labels) return { heading: population.each ? "Moments" : "Games", formatValue: formatNumber, population };
  const label = Object.hasOwn(labels, argument) ? labels[argument] : formatExpression(argument);
  const measure = { population, argument, formatValue: formatNumber };
  if (name === "avg") return { ...measure, heading: `Average ${label}`, aggregate: "avg" };
  if (name === "median") return { ...measure, heading: `Median ${label}`, aggregate: "median" };
  return { ...measure, heading: `Rate of ${label}`, aggregate: "rate", formatValue: formatPercent, isProportion: true };
}

/** @param {Group} group */
export const getScore = ({ score, margin }) => ({ value: score, margin: margin ?? null });

/**
 * Returns the parameters for the columns `value`, and for a mean also `mean_square` and `total`.
 * @param {Measure} measure
 */
function getAggregateParameters({ aggregate, argument }) {
  if (aggregate !== "avg") return aggregate && { [aggregate]: [`${argument} as value`] };
  return {
    avg: [`${argument} as value`, `(${argument}) * (${argument}) as mean_square`],
    sum: [`${argument} as total`],
  };
}

/**
 * Returns the value and the margin of a measure in `group`. An aggregate omits missing values, so its sample size is not
 * the group's count, but the sum divided by the mean.
 * @param {Group} group @param {{ name: string, measure: Measure, trueCount: number }} context
 */
function measureGroup(group, { name, measure, trueCount }) {
  if (name === "score") return getScore(group);
  if (name === "count") return { value: group.count, margin: null };
  const value = measure.aggregate ? (group.value ?? null) : trueCount / group.count;
  const total = measure.isProportion ? trueCount : group.total;
  if (!value || !total) return { value, margin: null };
  const variance = (measure.isProportion ? value : Number(group.mean_square)) - value ** 2;
  return { value, margin: Z_95 * Math.sqrt(Math.max(variance, 0) / (total / value)) };
}

/**
 * @param {Selection} selection @param {string} name @param {Measure} measure
 * @returns {RequestState<{ stats: StatsResponse, groups: MeasuredGroup[] }>}
 */
export function useMeasuredGroups(selection, name, measure) {
  const info = useRequest("info");
  if (!info.data) return { ...info, data: undefined };
  const { population, argument } = measure;
  const maxLimit = info.data.limits.groups;
  const common = { ...population, as: selection.as };
  const request = useSelectionRequest(selection, "stats", {
    ...common,
    by: [state.by],
    show: population.each ? undefined : ["margin"],
    min_count: state.min,
    limit: Math.min(MAX_GROUP_COUNT, maxLimit),
    ...getAggregateParameters(measure),
  });
  const splitParameters = { ...common, by: [state.by, `${argument} as is_true`], limit: maxLimit };
  const splitRequest = measure.isProportion ? useSelectionRequest(selection, "stats", splitParameters) : request;
  const stats = request.data;
  if (!stats || !splitRequest.data) return { ...(stats ? splitRequest : request), data: undefined };
  const getKey = (/** @type {Group} */ group) => /** @type {Cell} */ (Object.values(group)[0]);
  const trueGroups = splitRequest.data.groups.filter((group) => group.is_true === true);
  const trueCounts = new Map(trueGroups.map((group) => [getKey(group), group.count]));
  const groups = stats.groups.map((group) => {
    const key = getKey(group);
    return { key, group, ...measureGroup(group, { name, measure, trueCount: trueCounts.get(key) ?? 0 }) };
  });
  return { status: "done", data: { stats, groups } };
}
