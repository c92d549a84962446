/** Splits query text into its top-level `and` terms, so that controls can edit one and leave the others as typed. */

/**
 * @typedef {object} SplitQuery
 * @property {string} definitions The `let` definitions, with the last semicolon.
 * @property {string[]} terms
 */

const STRING_SOURCE = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const STRING_OR_COMMENT_REGEX = new RegExp(`${STRING_SOURCE}|--.*`, "g");

/** Replaces the quotes that phone keyboards insert. The length of `text` is unchanged. @param {string} text */
export const normalizeQuotes = (text) => text.replace(/[“”„«»]/g, '"').replace(/[‘’‚]/g, "'");

/** @param {string} text */
export const quoteString = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

/** @param {string} literal */
export const unquoteString = (literal) => literal.slice(1, -1).replace(/\\(["'\\])/g, "$1");

/** Matches a whole term that compares one of `names` with a string. @param {string} names @param {string} operators */
export const createComparisonRegex = (names, operators) =>
  new RegExp(`^(?<name>${names})\\s*(?<operator>[${operators}])\\s*(?<literal>${STRING_SOURCE})$`);

/** @param {string} text */
export const stripComments = (text) =>
  text.replace(STRING_OR_COMMENT_REGEX, (token) => (token.startsWith("--") ? "" : token)).trim();

/** Replaces comments with spaces and the characters of strings with quotes. @param {string} text */
export const maskLiterals = (text) =>
  text.replace(STRING_OR_COMMENT_REGEX, (token) => (token.startsWith("--") ? " " : '"').repeat(token.length));

/** Like `maskLiterals`, and also replaces the contents of brackets with `#`. @param {string} text */
function maskNested(text) {
  let depth = 0;
  return maskLiterals(text).replace(/[^]/g, (character) => {
    if (")]".includes(character)) depth -= 1;
    const maskedCharacter = depth > 0 ? "#" : character;
    if ("([".includes(character)) depth += 1;
    return maskedCharacter;
  });
}

/** Whether `term` has an operator that binds less tightly than `and`. @param {string} term */
const isCompound = (term) => /\b(or|for|next|then)\b/.test(maskNested(term));

/** Scoutfish JSON cannot be combined with other terms. @param {string} text */
export const isScoutfishQuery = (text) => stripComments(text).startsWith("{");

/** Converts a bare FEN or movetext, which is a query only on its own, to a term. @param {string} text */
function wrapBareNotation(text) {
  const notation = stripComments(text);
  if (/^1\s*\.(?!\d)/.test(notation)) return `line ${quoteString(notation)}`;
  return /^(\w+\/){7}\w+(\s[\w\s-]*)?$/.test(notation) ? `fen ${quoteString(notation)}` : text;
}

/** @param {string} query @returns {SplitQuery} */
export function splitQuery(query) {
  const text = wrapBareNotation(query);
  const bodyStart = maskNested(text).lastIndexOf(";") + 1;
  const body = text.slice(bodyStart);
  const terms = [];
  let termStart = 0;
  for (const { index } of isCompound(body) ? [] : maskNested(body).matchAll(/\band\b/g)) {
    terms.push(body.slice(termStart, index));
    termStart = index + "and".length;
  }
  terms.push(body.slice(termStart));
  return { definitions: text.slice(0, bodyStart), terms: terms.filter(stripComments).map((term) => term.trim()) };
}

/** @param {SplitQuery} query */
export function joinQuery({ definitions, terms }) {
  const formatTerm = (/** @type {string} */ term) => {
    const endsInComment = maskLiterals(term).endsWith(" ");
    const text = endsInComment ? `${term}\n` : term;
    return terms.length > 1 && isCompound(term) ? `(${text})` : text;
  };
  return [definitions, terms.map(formatTerm).join(" and ")].filter(Boolean).join(" ");
}

/** @param {string} query @param {string} term */
export function addTerm(query, term) {
  const { definitions, terms } = splitQuery(query);
  return joinQuery({ definitions, terms: [...terms, term] });
}

const HEADER_COMPARISON_SOURCE = String.raw`(player|(white|black)(_title|_rating|_rating_diff)?|event|site|round|eco|
  opening(_name)?|termination|tournament|lichess_id|tag\("+\)|(average|my|opponent)_rating|time_initial|time_increment|
  ply_count|year|month|hour|weekday|date|utc_timestamp|result|speed|game|chess960|(previous_)?outcome|streak|color|
  opponent)\s*([~=<>]|!=|<=|>=|in\b)[\s"\d.,()-]+`.replace(/\n */g, "");
const HEADER_SYNTAX_REGEX = new RegExp(String.raw`\b${HEADER_COMPARISON_SOURCE}|\b(and|or|not|true)\b|[\s()]`, "g");

/**
 * Whether `term` only compares headers with constants. A false negative changes the moment at which the matches are
 * displayed, but never the set of games.
 * @param {string} term
 */
export const isHeaderTerm = (term) => maskLiterals(term).replace(HEADER_SYNTAX_REGEX, "") === "";

/**
 * Adds `term`, which describes a position, to `query`. If the query already describes a moment, the position may occur
 * at any other.
 * @param {string} query @param {string} term
 */
export function addPositionTerm(query, term) {
  const { terms } = splitQuery(query);
  if (terms.includes(term) || terms.includes(`ever(${term})`)) return query;
  return addTerm(query, terms.every(isHeaderTerm) ? term : `ever(${term})`);
}
