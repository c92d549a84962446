/** Results as a stacked bar, always labelled with the side that they belong to. */

import { html } from "../lit.js";
import { formatNumber } from "./format.js";

/**
 * @typedef {object} Perspective
 * @property {string} subject The side whose wins and losses are counted.
 * @property {string[]} labels The names of a win, a draw and a loss.
 * @property {"by-color" | "by-outcome"} palette
 */

/** @type {Perspective} */
export const WHITE_PERSPECTIVE = { subject: "White", labels: ["White won", "drawn", "Black won"], palette: "by-color" };

/** @param {string} subject @returns {Perspective} */
export const createPerspective = (subject) => ({
  subject,
  labels: [`${subject} won`, "drew", "lost"],
  palette: "by-outcome",
});

/** @param {Perspective} perspective */
export const formatPerspective = ({ labels }) => labels.join(" / ");

const OUTCOMES = /** @type {const} */ (["wins", "draws", "losses"]);
/** A narrower segment has no space for its label. */
const MIN_LABELLED_PERCENT = 20;

/** @param {{ wins: number, draws: number, losses: number }} counts @param {Perspective} perspective */
export function renderScoreBar(counts, { labels, palette }) {
  const total = counts.wins + counts.draws + counts.losses;
  const title = OUTCOMES.map((outcome, index) => `${labels[index]} ${formatNumber(counts[outcome])}`).join(", ");
  const segments = OUTCOMES.map((outcome) => {
    const percent = total && (100 * counts[outcome]) / total;
    const label = percent >= MIN_LABELLED_PERCENT ? `${Math.round(percent)}%` : "";
    return html`<span class=${outcome} .style=${`width: ${percent}%`}>${label}</span>`;
  });
  return html`<div class="score ${palette}" role="img" title=${title} aria-label=${title}>${segments}</div>`;
}

/** Renders results that are counted by colour. @param {{ white: number, draws: number, black: number }} counts */
export const renderColorBar = ({ white, draws, black }) =>
  renderScoreBar({ wins: white, draws, losses: black }, WHITE_PERSPECTIVE);
