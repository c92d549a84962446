// The response fields that the page reads. openapi.json has the complete schemas.

export interface Responses {
  count: { count: number };
  explore: ExplorerResponse;
  [game: `games/${number}`]: GameResponse;
  info: InfoResponse;
  language: Language;
  line: LineResponse;
  names: { names: NameCount[] };
  position: LineResponse & { legal: Move[] };
  player: PlayerReport;
  repertoire: RepertoireResponse;
  search: SearchResponse;
  stats: StatsResponse;
  tree: TreeResponse;
}

export interface InfoResponse {
  games: number | null;
  limits: { rows: number; groups: number; body: number };
}

export interface Language {
  words: string[];
  terms: { name: string; arguments: string; category: string; about: string }[];
  patterns: { name: string; group: string; about: string; definition: string }[];
  openings: string[];
}

export interface ErrorBody {
  error: string;
  parameter?: string;
  span?: { start: number; end: number };
  help?: string | null;
}

export interface NameCount {
  name: string;
  games: number;
}

export interface Note {
  kind: string;
  message: string;
  names: NameCount[];
}

export interface Move {
  uci: string;
  san: string;
  /** The position after the move. */
  fen: string;
  clock?: number | null;
  eval?: number | null;
  mate_in?: number | null;
  nags?: number[];
  comments?: string[];
}

export interface LineResponse {
  start: string;
  moves: Move[];
}

export interface AnnotatedLine {
  moves: Move[];
  comments?: string[];
  remainder?: string;
}

export interface Variation extends AnnotatedLine {
  parent: number | null;
  ply: number;
}

export interface GameResponse extends AnnotatedLine {
  game: number;
  start: string;
  tags: Record<string, string>;
  variations?: Variation[];
}

export interface Row {
  game: number;
  ply: number;
  start_ply?: number;
  fen: string;
  move: string | null;
  uci: string | null;
  white: string | null;
  black: string | null;
  white_rating: number | null;
  black_rating: number | null;
  result: string | null;
  event: string | null;
  speed: string | null;
  date: string | null;
}

export interface SearchResponse {
  rows: Row[];
  next: number | null;
}

export type Cell = string | number | boolean | null;

export interface Group {
  count: number;
  wins: number;
  draws: number;
  losses: number;
  score: number | null;
  margin?: number | null;
  // The columns that the page names with `as`.
  value?: number | null;
  mean_square?: number | null;
  total?: number | null;
  is_true?: boolean | null;
}

export interface StatsResponse {
  groups: Group[];
  more: boolean;
  matches: number;
  flips: boolean;
  notes?: Note[];
}

export interface ColorCounts {
  white: number;
  draws: number;
  black: number;
}

export interface ExplorerResponse extends ColorCounts {
  moves: (ColorCounts & { uci: string; san: string; averageRating: number | null })[];
  opening: { eco: string; name: string } | null;
}

export interface PlayerResults {
  games: number;
  wins: number;
  draws: number;
  losses: number;
  score: number | null;
  expected_score: number | null;
}

export interface OpeningLine {
  line: string;
  fen: string;
  opening: { eco: string; name: string } | null;
  last_date: string | null;
}

export interface ColorReport {
  results: PlayerResults;
  lines: (OpeningLine & PlayerResults & { level: number; continuation: string; share: number })[];
  weak_lines: (OpeningLine & PlayerResults)[];
  changes: (OpeningLine & { earlier_share: number; recent_share: number })[];
}

export interface PlayerReport {
  first_date: string | null;
  last_date: string | null;
  results: PlayerResults;
  ratings: { period: string; speed: string | null; games: number; rating: number; peak: number }[];
  white: ColorReport;
  black: ColorReport;
  recent_since: string | null;
  accuracy: { phase: string; moves: number; accuracy: number; blunder_rate: number | null }[];
  clock: {
    speed: string | null;
    games: number;
    opening_seconds: number | null;
    middlegame_seconds: number | null;
    endgame_seconds: number | null;
    time_trouble_rate: number;
  }[];
}

/** A line as movetext, with the position after it. */
interface NamedLine {
  line: string;
  fen: string;
  games: number;
  opening_name: string | null;
}

export interface TreeMove extends NamedLine, ColorCounts {
  depth: number;
  move: string;
  transposes_to: string | null;
}

export interface TreeResponse extends NamedLine {
  moves: TreeMove[];
}

export interface RepertoireLine extends NamedLine, ColorCounts {
  probability: number;
  /** Only a gap has one. */
  cause?: string;
}

export interface Conflict extends NamedLine {
  moves: string[];
}

export interface Deviation {
  game: number;
  ply: number;
  cause: string;
  move: string | null;
  expected: string[];
  white: string | null;
  black: string | null;
  result: string;
  date: string | null;
  fen: string;
}

export interface RepertoireResponse {
  rows: RepertoireLine[] | Deviation[] | Conflict[];
  more: boolean;
}
