/** Reads and writes the terms of a query that have a filter control. The query text is their only storage. */

import { createComparisonRegex, joinQuery, quoteString, splitQuery, stripComments, unquoteString } from "./terms.js";

const PLAYER_REGEX = createComparisonRegex("player|white|black", "~=");
const OPENING_REGEX = createComparisonRegex("opening_name|opening", "~=");
const RESULT_REGEX = createComparisonRegex("result|outcome", "=");
const SPEED_REGEX = createComparisonRegex("speed", "=");

/** The values of `outcome`, which requires a player. */
const OUTCOMES = ["win", "draw", "loss"];

/** Returns the first term of `query` that `regex` matches, as its parts. @param {string} query @param {RegExp} regex */
function findComparison(query, regex) {
  const groups = splitQuery(query)
    .terms.map((term) => regex.exec(stripComments(term))?.groups)
    .find(Boolean);
  return groups && { name: groups.name, operator: groups.operator, value: unquoteString(groups.literal) };
}

/**
 * Replaces the first term that `regex` matches with `newTerm`, or appends it. An empty `newTerm` removes the term.
 * @param {string} query @param {RegExp} regex @param {string} newTerm
 */
function replaceTerm(query, regex, newTerm) {
  const { definitions, terms } = splitQuery(query);
  const index = terms.findIndex((term) => regex.test(stripComments(term)));
  return joinQuery({
    definitions,
    terms: terms.toSpliced(index < 0 ? terms.length : index, 1, newTerm).filter(Boolean),
  });
}

/** @typedef {{ name: string, color: string }} PlayerFilter `color` is "white", "black" or "" for either. */

/** @param {string} query @returns {PlayerFilter} */
export function readPlayer(query) {
  const { name = "player", value = "" } = findComparison(query, PLAYER_REGEX) ?? {};
  return { name: value, color: name === "player" ? "" : name };
}

/** @param {string} query @param {PlayerFilter} player */
export function writePlayer(query, { name, color }) {
  const previous = findComparison(query, PLAYER_REGEX);
  const operator = previous?.value === name ? previous.operator : "~";
  const newQuery = replaceTerm(query, PLAYER_REGEX, name && `${color || "player"} ${operator} ${quoteString(name)}`);
  return !name && OUTCOMES.includes(readResult(newQuery)) ? writeResult(newQuery, "") : newQuery;
}

/** @param {string} query */
export const readResult = (query) => findComparison(query, RESULT_REGEX)?.value ?? "";

/** @param {string} query @param {string} value A PGN result, or an outcome for the player. */
export const writeResult = (query, value) =>
  replaceTerm(query, RESULT_REGEX, value && `${OUTCOMES.includes(value) ? "outcome" : "result"} = "${value}"`);

/** @param {string} query */
export const readOpening = (query) => findComparison(query, OPENING_REGEX)?.value ?? "";

/** @param {string} query @param {string} name */
export const writeOpening = (query, name) =>
  replaceTerm(query, OPENING_REGEX, name && `opening_name ~ ${quoteString(name)}`);

/** @param {string} query */
export const readSpeed = (query) => findComparison(query, SPEED_REGEX)?.value ?? "";

/** @param {string} query @param {string} speed */
export const writeSpeed = (query, speed) => replaceTerm(query, SPEED_REGEX, speed && `speed = "${speed}"`);

/** @typedef {{ min: string, max: string }} Range Inclusive bounds, or "" for none. */

/** @param {string} header */
const createRangeRegex = (header) =>
  new RegExp(String.raw`^${header}\s*(?<operator>[<>]?=|[<>]|in)\s*(?<first>\d+)(\s*\.\.\s*(?<last>\d+))?$`);

/** @param {string} query @param {string} header @returns {Range} */
export function readRange(query, header) {
  const range = { min: "", max: "" };
  for (const term of splitQuery(query).terms) {
    const groups = createRangeRegex(header).exec(stripComments(term))?.groups;
    if (!groups) continue;
    const { operator, first, last = first } = groups;
    if (!operator.startsWith("<")) range.min = String(Number(first) + (operator === ">" ? 1 : 0));
    if (!operator.startsWith(">")) range.max = String(Number(last) - (operator === "<" ? 1 : 0));
  }
  return range;
}

/** @param {string} query @param {string} header @param {Range} range */
export function writeRange(query, header, { min, max }) {
  const { definitions, terms } = splitQuery(query);
  const otherTerms = terms.filter((term) => !createRangeRegex(header).test(stripComments(term)));
  const comparison = min && max ? `in ${min}..${max}` : min ? `>= ${min}` : max && `<= ${max}`;
  return joinQuery({ definitions, terms: comparison ? [...otherTerms, `${header} ${comparison}`] : otherTerms });
}
