/** The keys that the statistics tab offers by name. Any other key can be typed. */

/**
 * @typedef {object} KeyInfo
 * @property {string} label
 * @property {boolean} [isPerMove] Whether the key is mainly of interest as a rate over all moves.
 * @property {boolean} [requiresPlayer]
 * @property {string[]} [values] The values of a series that is not numeric, in order.
 */

/** @type {Record<string, KeyInfo>} */
export const KEYS = {
  move: { label: "Move" },
  piece: { label: "Piece moved" },
  player: { label: "Player" },
  opponent: { label: "Opponent", requiresPlayer: true },
  color: { label: "Colour", requiresPlayer: true },
  opening_name: { label: "Opening" },
  eco: { label: "ECO code" },
  event: { label: "Event" },
  material: { label: "Material" },
  termination: { label: "Termination" },
  speed: { label: "Speed", values: ["ultrabullet", "bullet", "blitz", "rapid", "classical", "correspondence"] },
  phase: { label: "Phase", values: ["opening", "middlegame", "endgame"] },
  year: { label: "Year" },
  "bucket(year, 10)": { label: "Decade" },
  "bucket(average_rating, 100)": { label: "Rating" },
  "bucket(move_number, 5)": { label: "Move number" },
  "bucket(clock, 10)": { label: "Seconds left", isPerMove: true },
  "bucket(spent, 1)": { label: "Seconds spent", isPerMove: true },
  hour: { label: "Hour (UTC)" },
};

/** The labels of the numbers that can be averaged. @type {Record<string, string>} */
export const NUMBERS = {
  ply_count: "length in plies",
  average_rating: "rating",
  move_number: "move number",
  balance: "material balance",
  accuracy: "accuracy",
  loss: "loss in pawns",
  clock: "seconds left",
  spent: "seconds spent",
};

/** The labels of the conditions whose rate can be measured. @type {Record<string, string>} */
export const CONDITIONS = {
  'result = "1/2-1/2"': "draws",
  "ever(mate)": "games that end in mate",
  capture: "captures",
  gives_check: "checks",
  blunder: "blunders",
};

/** The predefined keys and arguments that vary within a game, and so say nothing at its first moment. */
export const MOVE_EXPRESSIONS = new Set([
  ...["piece", "material", "phase", "bucket(move_number, 5)", "bucket(clock, 10)", "bucket(spent, 1)"],
  ...["move_number", "balance", "accuracy", "loss", "clock", "spent", "capture", "gives_check", "blunder"],
]);

/** Converts an expression such as `bucket(white_rating, 50)` to a heading. @param {string} expression */
export function formatExpression(expression) {
  const bucket = /^bucket\((?<number>.+),\s*(?<width>[\d.]+)\)$/.exec(expression)?.groups;
  const words = (bucket?.number ?? expression).replaceAll("_", " ");
  return bucket ? `${words}, in steps of ${bucket.width}` : words;
}
