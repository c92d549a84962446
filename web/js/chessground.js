/** The vendored Chessground. chessground.d.ts has its types. */

export { Chessground } from "../vendor/chessground/dist/chessground.min.js";
