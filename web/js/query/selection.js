/** The selected games: the query combined with the position on the board. Every view requests the same selection. */

import { formatPositionTerm, useSelectedLine } from "../board/line.js";
import { useRequest } from "../core/requests.js";
import { isPreparationTab, state } from "../core/state.js";
import { readPlayer } from "./filters.js";
import { addPositionTerm, isHeaderTerm, isScoutfishQuery, maskLiterals, normalizeQuotes, splitQuery } from "./terms.js";

/** @import { RequestState } from "../core/requests.js" */
/** @import { Responses } from "../core/replies.js" */
/** @import { Line } from "../board/line.js" */

/**
 * @typedef {object} Selection
 * @property {RequestState} [blockingRequest] The request for the board's line, until it succeeds.
 * @property {string} query The query without the position. It is "true" if there is none.
 * @property {Line} [line] The moves to the position that the games must reach.
 * @property {string} q The query with the position.
 * @property {string} player The player that the query names, or "".
 * @property {boolean} isHeaderOnly Whether the query describes no moment.
 * @property {boolean} requiresPlayer Whether the query or the tab is defined only from a player's side.
 * @property {string[] | undefined} as The player, if the results are from their side.
 */

const PLAYER_WORD_REGEX = /\b(my(_\w+)?|opponent(_\w+)?|(previous_)?outcome|streak|seconds_since_previous_game)\b/;

/** @returns {Selection} */
export function useSelection() {
  const text = normalizeQuotes(state.q);
  const { terms } = splitQuery(text);
  const query = terms.length || text.includes(";") ? text : "true";
  const selectedLine = useSelectedLine();
  const positionTerm =
    state.patternMode || isPreparationTab(state) || isScoutfishQuery(text) ? "" : formatPositionTerm(selectedLine);
  const player = readPlayer(text).name;
  const isHeaderOnly = terms.every(isHeaderTerm);
  const requiresPlayer = PLAYER_WORD_REGEX.test(maskLiterals(text)) || isPreparationTab(state);
  // `as` restricts patterns and clocks to the player, so it is implicit only where it cannot change the matches.
  const isPlayerSide = player && (isHeaderOnly || requiresPlayer || state.own);
  return {
    blockingRequest: selectedLine.isReady ? undefined : selectedLine.request,
    query,
    line: positionTerm ? selectedLine : undefined,
    q: positionTerm ? addPositionTerm(terms.length ? text : "", positionTerm) : query,
    player,
    isHeaderOnly,
    requiresPlayer,
    as: isPlayerSide ? [player] : undefined,
  };
}

/**
 * Like `useRequest`, but waits for the board's line, on which `parameters` depend.
 * @template {keyof Responses} Path
 * @param {Selection} selection @param {Path} path @param {object} parameters
 * @returns {RequestState<Responses[Path]>}
 */
export const useSelectionRequest = ({ blockingRequest }, path, parameters) =>
  blockingRequest ? { ...blockingRequest, data: undefined } : useRequest(path, parameters);

/** Requests the count and the results of the selected games. @param {Selection} selection */
export const useTotals = (selection) =>
  useSelectionRequest(selection, "stats", { q: selection.q, as: selection.as, each: state.each });
