/** Formats numbers, clocks and PGN values for display. */

/** @param {number} value */
export const formatNumber = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });

/** @param {number} count @param {string} noun */
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Formats `fraction` with one decimal, or with two significant digits below 1%. @param {number} fraction */
export function formatPercent(fraction) {
  const isSmall = fraction !== 0 && Math.abs(fraction) < 0.01;
  const precision = isSmall ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: 1, maximumFractionDigits: 1 };
  return fraction.toLocaleString("en", { style: "percent", ...precision });
}

/**
 * Formats `seconds` as `3:05` or `1:30:00`, with tenths where a clock below a minute has them.
 * @param {number} seconds
 */
export function formatClock(seconds) {
  const pad = (/** @type {number} */ value) => String(Math.floor(value)).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  const tenths = seconds < 60 && seconds % 1 ? `.${Math.floor(seconds * 10) % 10}` : "";
  const prefix = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${pad(minutes % 60)}`;
  return `${prefix}:${pad(seconds % 60)}${tenths}`;
}

/** Joins PGN tag values, omitting nulls and `?` placeholders. @param {...(string | null | undefined)} values */
export const formatGameDetails = (...values) =>
  values
    .map((value) => value?.replaceAll(".??", ""))
    .filter((value) => value && !/^\?+$/.test(value))
    .join(" · ")
    .replace("1/2-1/2", "½-½");

/** @param {string} text */
export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);
