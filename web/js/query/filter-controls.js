/** The filter controls, which display and rewrite terms of the query. */

import { useRequest } from "../core/requests.js";
import { getSearchPatch, pushState, state } from "../core/state.js";
import { html } from "../lit.js";
import { getInput, renderSelect, toChoices } from "../ui/controls.js";
import { capitalize, formatCount } from "../ui/format.js";
import { MAX_COMPLETION_COUNT } from "../ui/listbox.js";
import { createTextCombobox } from "../ui/text-combobox.js";
import * as filters from "./filters.js";
import { isScoutfishQuery, normalizeQuotes } from "./terms.js";

const SPEEDS = ["ultrabullet", "bullet", "blitz", "rapid", "classical", "correspondence"];

const getQuery = () => normalizeQuotes(state.q);

/** @param {string} q */
const setQuery = (q) => pushState(getSearchPatch(q));

const renderPlayerInput = createTextCombobox({
  id: "filter-player",
  label: "Player",
  onChange: (name) => setQuery(filters.writePlayer(getQuery(), { ...filters.readPlayer(getQuery()), name })),
  useCompletions: (prefix) =>
    useRequest("names", { prefix, limit: MAX_COMPLETION_COUNT }).data?.names.map(({ name, games }) => ({
      value: name,
      description: formatCount(games, "game"),
    })),
});

/** @param {string} text */
const foldText = (text) =>
  text
    .normalize("NFD")
    .replace(/\p{M}|'/gu, "")
    .toLowerCase();

const renderOpeningInput = createTextCombobox({
  id: "filter-opening",
  label: "Opening",
  onChange: (name) => setQuery(filters.writeOpening(getQuery(), name)),
  useCompletions(text) {
    const words = foldText(text).split(/\s+/);
    const openings = useRequest("language").data?.openings ?? [];
    const names = openings.filter((name) => words.every((word) => foldText(name).includes(word)));
    return names
      .sort((a, b) => a.length - b.length)
      .slice(0, MAX_COMPLETION_COUNT)
      .map((value) => ({ value }));
  },
});

/** @param {{ id: string, label: string, header: string }} options */
function renderRangeInputs({ id, label, header }) {
  const range = filters.readRange(getQuery(), header);
  const renderBound = (/** @type {"min" | "max"} */ bound, /** @type {string} */ placeholder) => {
    const handleChange = (/** @type {Event} */ event) => {
      const value = /\d+/.exec(getInput(event).value)?.[0] ?? "";
      getInput(event).value = value;
      setQuery(filters.writeRange(getQuery(), header, { ...range, [bound]: value }));
    };
    return html`<input id="${id}-${bound}" inputmode="numeric" maxlength="4" autocomplete="off"
      placeholder=${placeholder}
      aria-label="${label} ${placeholder}" .value=${range[bound]} @change=${handleChange} />`;
  };
  return html`<div class="field range">
    <label for="${id}-min">${label}</label>
    <div>${renderBound("min", "from")}${renderBound("max", "to")}</div>
  </div>`;
}

export function renderFilterControls() {
  const query = getQuery();
  const player = filters.readPlayer(query);
  const outcomeChoices = player.name ? toChoices({ win: "Player won", loss: "Player lost" }) : [];
  return html`<fieldset id="filters" aria-label="Filters" ?disabled=${isScoutfishQuery(query)}>
    ${renderPlayerInput(player.name)}
    ${renderSelect({
      id: "filter-color",
      label: "Colour",
      choices: toChoices({ "": "Either", white: "White", black: "Black" }),
      value: player.color,
      isDisabled: !player.name,
      onChange: (color) => setQuery(filters.writePlayer(query, { ...player, color })),
    })}
    ${renderSelect({
      id: "filter-result",
      label: "Result",
      choices: [
        { value: "", label: "Any" },
        ...outcomeChoices,
        ...toChoices({ "1-0": "White won", "1/2-1/2": "Draw", "0-1": "Black won" }),
      ],
      value: filters.readResult(query),
      onChange: (result) => setQuery(filters.writeResult(query, result)),
    })}
    ${renderRangeInputs({ id: "filter-year", label: "Years", header: "year" })}
    ${renderRangeInputs({ id: "filter-rating", label: "Average rating", header: "average_rating" })}
    ${renderOpeningInput(filters.readOpening(query))}
    ${renderSelect({
      id: "filter-speed",
      label: "Speed",
      choices: ["", ...SPEEDS].map((value) => ({ value, label: capitalize(value || "any") })),
      value: filters.readSpeed(query),
      onChange: (speed) => setQuery(filters.writeSpeed(query, speed)),
    })}
  </fieldset>`;
}
