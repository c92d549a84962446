/** The application state. It is persisted in the URL fragment, whose parameter names must stay stable. */

import { scheduleRender } from "./scheduler.js";

const DEFAULT_STATE = {
  q: "",
  each: false,
  /** Whether the patterns, clocks and losses of `q` describe only the player that it names. */
  own: false,
  /** The line on the board: comma-separated UCI moves from `fen`. It keeps selecting the games during a replay. */
  fen: "",
  play: "",
  /** The number of plies played on the board: of `game` during a replay, and otherwise of `play`. */
  ply: 0,
  /** The ID of the game that is being replayed, or -1. */
  game: -1,
  /** The index of the variation of `game` that is on the board, or -1 for the main line. */
  variation: -1,
  /** The moments of `game` at which its match starts and ends, or -1. */
  start: -1,
  end: -1,
  flip: false,
  /** Whether the pattern editor is active. */
  patternMode: false,
  /** The visible pane on a narrow screen: "board" or "results". */
  pane: "board",
  tab: "games",
  /** The number of pages of the list or table that are displayed. */
  pages: 1,
  sort: "",
  /** The statistics: the key, the measure with its argument, the order of the groups, and their minimum count. */
  by: "move",
  measure: "",
  of: "",
  order: "",
  min: 0,
  /** The key of the heatmap, or "" to choose one that has squares. */
  map: "",
  /** The side of the player's tree and of the repertoire. */
  color: "white",
  /** The PGN of the repertoire, and the report on it. */
  repertoire: "",
  report: "gaps",
};

/** @typedef {typeof DEFAULT_STATE} State */

/** Browsers rate-limit `history.replaceState`, and keyboard auto-repeat would exceed the limit. */
const HISTORY_THROTTLE_MS = 350;

/** Maps a property of `State` to its parameter in the URL fragment. @param {string} name */
const toParameterName = (name) => (name === "patternMode" ? "place" : name);

/** @returns {State} */
function parseFragment() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(DEFAULT_STATE).map(([name, defaultValue]) => {
    const text = parameters.get(toParameterName(name));
    if (text === null) return [name, defaultValue];
    if (typeof defaultValue === "number") return [name, /^\d{1,15}$/.test(text) ? Number(text) : defaultValue];
    return [name, typeof defaultValue === "boolean" ? text === "true" : text];
  });
  /** @type {State} */
  const parsed = Object.fromEntries(entries);
  if (parsed.pane !== "results") parsed.pane = parameters.has("pane") ? "board" : getDefaultPane(parsed);
  if (parsed.color !== "black") parsed.color = "white";
  parsed.pages = Math.max(parsed.pages, 1);
  return parsed;
}

/** Returns the pane for a URL that names none. @param {State} state */
function getDefaultPane({ q, tab, game, patternMode }) {
  return (q || tab !== "games") && game < 0 && !patternMode ? "results" : "board";
}

export let state = parseFragment();

function formatFragment() {
  /** @type {Record<string, unknown>} */
  const defaults = { ...DEFAULT_STATE, pane: getDefaultPane(state) };
  const entries = Object.entries(state).filter(([name, value]) => value !== defaults[name]);
  return `#${new URLSearchParams(entries.map(([name, value]) => [toParameterName(name), String(value)]))}`;
}

/** Returns the UCI moves to the position that selects the games. @param {State} state */
export function getSelectedMoves({ play, ply, game }) {
  const moves = play.split(",").filter(Boolean);
  return game < 0 ? moves.slice(0, ply) : moves;
}

/** In these tabs the board displays lines, and so does not select the games. @param {State} state */
export const isPreparationTab = ({ tab }) => tab === "player" || tab === "repertoire";

/** Identifies the contents of the results pane. @param {State} state */
function getResultsKey(state) {
  const { q, each, own, fen, tab, sort, by, order, report } = state;
  const position = isPreparationTab(state) ? [] : [fen, getSelectedMoves(state)];
  return JSON.stringify([q, each, own, position, tab, sort, by, order, report]);
}

/**
 * The scroll offset of the results pane, which is stored in the history entry. It is undefined for a new URL.
 * `isPending` is true until it has been applied to the pane.
 * @type {{ offset: number | undefined, isPending: boolean }}
 */
export const resultsScroll = { offset: history.state?.scrollOffset, isPending: true };

let throttleTimer = 0;
let lastWriteTime = -Infinity;

function writeHistoryEntry() {
  clearTimeout(throttleTimer);
  lastWriteTime = performance.now();
  history.replaceState({ scrollOffset: resultsScroll.offset }, "", formatFragment());
}

export function scheduleHistoryWrite() {
  const delay = lastWriteTime + HISTORY_THROTTLE_MS - performance.now();
  clearTimeout(throttleTimer);
  if (delay > 0) throttleTimer = setTimeout(writeHistoryEntry, delay);
  else writeHistoryEntry();
}

/** @param {Partial<State>} patch */
function applyPatch(patch) {
  const previousKey = getResultsKey(state);
  state = { ...state, ...patch };
  if (state.game < 0) Object.assign(state, { variation: -1, start: -1, end: -1 });
  if (getResultsKey(state) !== previousKey) {
    state.pages = 1;
    Object.assign(resultsScroll, { offset: 0, isPending: true });
  }
  scheduleRender();
}

/** Applies `patch` without adding a history entry. @param {Partial<State>} patch */
export function updateState(patch) {
  applyPatch(patch);
  scheduleHistoryWrite();
}

/** Applies `patch` in a new history entry, so that the Back button reverts it. @param {Partial<State>} patch */
export function pushState(patch) {
  writeHistoryEntry();
  const previousFragment = formatFragment();
  applyPatch(patch);
  const fragment = formatFragment();
  if (fragment !== previousFragment) history.pushState({ scrollOffset: resultsScroll.offset }, "", fragment);
}

/** The patch that returns the board to the starting position. */
export const RESET_BOARD = { game: -1, fen: "", play: "", ply: 0 };

/** Returns the patch that ends a replay, and returns the board to the position that selects the games. */
export const getCloseGamePatch = () => (state.game < 0 ? {} : { game: -1, ply: getSelectedMoves(state).length });

/** Returns the patch that searches for `q`. @param {string} q */
export const getSearchPatch = (q) => ({ ...getCloseGamePatch(), q, pane: "results" });

addEventListener("popstate", () => {
  clearTimeout(throttleTimer);
  state = parseFragment();
  Object.assign(resultsScroll, { offset: history.state?.scrollOffset, isPending: true });
  scheduleRender();
});
