/** The statistics tab: its controls, and the report that they select. */

import { runAfterRender, scheduleRender } from "../core/scheduler.js";
import { pushState, state } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { renderEachCheckbox } from "../results/shared-controls.js";
import { getPerspective } from "../results/summary.js";
import { getElement, renderInput, renderSelect, toChoices } from "../ui/controls.js";
import { capitalize } from "../ui/format.js";
import { createPerspective } from "../ui/score.js";
import { createResponseView } from "../ui/status.js";
import { KEYS } from "./keys.js";
import {
  MEASURE_LABELS,
  createMeasure,
  getArgument,
  getArgumentLabels,
  getMeasureName,
  hasFrequency,
  useMeasuredGroups,
} from "./measures.js";
import { renderReport } from "./report.js";

/** @import { Selection } from "../query/selection.js" */
/** @import { Choice } from "../ui/controls.js" */

const ORDER_CHOICES = toChoices({ "": "Default", highest: "Highest first", lowest: "Lowest first" });
const CUSTOM_CHOICE = { value: "custom", label: "Other…" };

const renderResponse = createResponseView("Grouping…");
/** The ID of the select in which the custom choice was picked. */
let customSelectId = "";

/**
 * Renders a select of predefined expressions, and an input for any other.
 * @param {{ id: string, label: string, choices: Choice[], value: string, onChange: (value: string) => void }} options
 */
function renderExpressionControls({ id, label, choices, value, onChange }) {
  const isCustom = customSelectId === id || !choices.some((choice) => choice.value === value);
  const inputId = `${id}-expression`;
  const handleSelect = (/** @type {string} */ choice) => {
    customSelectId = choice === CUSTOM_CHOICE.value ? id : "";
    if (!customSelectId) return onChange(choice);
    runAfterRender(() => /** @type {HTMLInputElement} */ (getElement(inputId)).select());
    scheduleRender();
  };
  const selected = isCustom ? CUSTOM_CHOICE.value : value;
  return html`${renderSelect({ id, label, choices: [...choices, CUSTOM_CHOICE], value: selected, onChange: handleSelect })}
    ${isCustom ? renderInput({ id: inputId, label: "Expression", value, onChange: (text) => onChange(text || choices[0].value) }) : nothing}`;
}

/** @param {Selection} selection @param {string} measureName */
function renderControls(selection, measureName) {
  const keys = Object.entries(KEYS).filter(([, { requiresPlayer }]) => !requiresPlayer || selection.as);
  const argumentLabels = getArgumentLabels(measureName);
  return html`<div class="toolbar">
    ${renderExpressionControls({
      id: "by",
      label: "Group by",
      choices: keys.map(([value, { label }]) => ({ value, label })),
      value: state.by,
      onChange: (by) => pushState({ by }),
    })}
    ${renderSelect({
      id: "measure",
      label: "Measure",
      choices: toChoices(MEASURE_LABELS).filter(({ value }) => !value.startsWith("per_") || hasFrequency(selection)),
      value: measureName,
      onChange: (measure) => pushState({ measure, of: getArgumentLabels(measure) === argumentLabels ? state.of : "" }),
    })}
    ${
      argumentLabels
        ? renderExpressionControls({
            id: "of",
            label: "Of",
            choices: toChoices(argumentLabels).map(({ value, label }) => ({ value, label: capitalize(label) })),
            value: getArgument(argumentLabels),
            onChange: (of) => pushState({ of }),
          })
        : nothing
    }
    ${renderSelect({ id: "order", label: "Order", choices: ORDER_CHOICES, value: state.order, onChange: (order) => pushState({ order }) })}
    ${renderInput({
      id: "min",
      label: "Min. count",
      type: "number",
      value: String(state.min || ""),
      onChange: (text) => pushState({ min: Math.max(0, Math.floor(Number(text))) }),
    })}
    ${measureName.startsWith("per_") ? nothing : renderEachCheckbox()}
  </div>`;
}

/** @param {Selection} selection */
export function renderStatsTab(selection) {
  const name = getMeasureName(selection);
  const measure = createMeasure(selection, name);
  const report = renderResponse(useMeasuredGroups(selection, name, measure), ({ stats, groups }) => {
    const perspective = state.by === "player" ? createPerspective("Player") : getPerspective(stats, selection);
    return renderReport(groups, { name, measure, perspective, isTruncated: stats.more });
  });
  return html`${renderControls(selection, name)}${report}`;
}
