/** The games that the tests search: the sample of classics, and games with edge cases. */

import { readFileSync } from "node:fs";

export const HTML_PLAYER_NAME = "<img src=x onerror=document.title='markup'>";

const EDGE_CASE_GAMES = `
[White "${HTML_PLAYER_NAME}"]
[Black "<b>Bold</b> & Co"]
[Event "</div><script>1</script>"]
[Date "2001.02.03"]
[Result "1-0"]

1. h4 { <b>A comment</b> } g5 2. hxg5 h6 3. gxh6 Nf6 4. h7 Ng8 5. hxg8=Q 1-0

[White "Shuffler"]
[Variant "Chess960"]
[FEN "1r2k3/8/8/8/8/8/8/1R3KR1 w GBb - 0 7"]
[Result "1/2-1/2"]

7. O-O-O Ra8 8. Kb1 1/2-1/2

[White "Annotator"]
[Black "Reader"]
[TimeControl "180+2"]
[Result "1-0"]

{ Before the game. } 1. e4! { [%eval 0.3] [%clk 0:02:58] Best by test. } e5 { [%eval 0.4] [%clk 0:02:55] }
(1... c5 { The Sicilian. } 2. Nf3 (2. c3 d5) d6) 2. Bc4 { [%eval 0.1] [%clk 0:02:50] }
Nc6 { [%eval 0.2] [%clk 0:02:41] } 3. Qh5 { [%eval -0.3] [%clk 0:02:45] } Nf6?? $18 { [%eval #1] [%clk 0:00:09.5] }
4. Qxf7# { [%clk 0:02:44] } 1-0
`;

export const TIMED_GAME_COUNT = 20;

/** Generates a game whose clocks run from 25 minutes to 0. Only its last 4 plies are blunders. */
function generateTimedGame(gameIndex) {
  const plyCount = 300;
  const tokens = Array.from({ length: plyCount }, (_, ply) => {
    const seconds = 5 * (plyCount - 1 - ply);
    const clock = new Date(1000 * seconds).toISOString().slice(12, 19);
    const evaluation = ply < plyCount - 4 ? 0 : ply % 2 ? 3 : -3;
    return `${["Nf3", "Nf6", "Ng1", "Ng8"][ply % 4]} { [%eval ${evaluation}.0] [%clk ${clock}] }`;
  });
  const result = gameIndex % 4 ? "1-0" : "0-1";
  const tags = {
    White: "Timed",
    Black: `Opponent ${gameIndex}`,
    WhiteElo: 2000 + 10 * gameIndex,
    BlackElo: 2000,
    Date: `${1980 + gameIndex}.01.01`,
    TimeControl: "1500+0",
    Result: result,
  };
  const header = Object.entries(tags).map(([name, value]) => `[${name} "${value}"]\n`);
  return `\n${header.join("")}\n${tokens.join("\n")} ${result}\n`;
}

export const PGN = [
  readFileSync(new URL("../../../sample/classics.pgn", import.meta.url), "utf8"),
  EDGE_CASE_GAMES,
  ...Array.from({ length: TIMED_GAME_COUNT }, (_, gameIndex) => generateTimedGame(gameIndex)),
].join("");
