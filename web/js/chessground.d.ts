// The types of the vendored bundle come from the same release on npm.
export { Chessground } from "@lichess-org/chessground";
export type { Api } from "@lichess-org/chessground/api";
export type { DrawShape } from "@lichess-org/chessground/draw";
export type { Color, Key, Piece, Role } from "@lichess-org/chessground/types";
