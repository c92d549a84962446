import assert from "node:assert/strict";

import { testPage, waitForGameCount } from "./support/fixtures.js";

testPage("the board, the filters and the query select the same games everywhere", {}, async (page) => {
  await page.submit("#query", "mate");
  await page.submit("#filter-year-max", "1899");
  await page.clickSquares("e2", "e4");
  await page.waitForText("#opening", "King's Pawn Game");
  await page.click("#explorer tbody tr", "e5");
  await page.waitForPiece("black pawn", "e5");
  await page.waitForText("#scope", /mate and year <= 1899.*after 1\. e4 e5/);
  await waitForGameCount(page, 'ever(mate) and year <= 1899 and line "1. e4 e5"');
  const gameCount = Number.parseInt((await page.getTexts("#summary h2"))[0]);
  await page.waitForCount(".game", gameCount);
  await page.waitForText("#explorer-scope", `${gameCount} finished games`);
  await page.goBack();
  await page.waitForPiece("black pawn", "e7");
  await page.click('[aria-label="Remove the position"]');
  await waitForGameCount(page, "mate and year <= 1899");
});

testPage(
  "a two-square king move castles",
  { state: { play: "e2e4,e7e5,g1f3,b8c6,f1c4,f8c5", ply: 6 } },
  async (page) => {
    await page.clickSquares("e1", "g1");
    await page.waitForPiece("white rook", "f1");
    await page.waitForText("#moves [aria-current]", "O-O");
  },
);

testPage(
  "the promotion chooser takes the focus, and Esc cancels",
  { state: { fen: "8/P6k/8/8/8/8/8/K7 w - - 0 40" } },
  async (page) => {
    await page.clickSquares("a7", "a8");
    await page.waitForFocus('#promotion [aria-label="white queen"]');
    await page.press("Escape");
    await page.waitForPiece("white pawn", "a7");
    await page.clickSquares("a7", "a8");
    await page.click('#promotion [aria-label="white knight"]');
    await page.waitForText("#moves", "40. a8=N");
    await page.waitForPiece("white knight", "a8");
  },
);

testPage("a FEN or a PGN can be pasted onto the board", {}, async (page) => {
  await page.clickSquares("d4");
  await page.paste('[White "A"]\r\n\r\n1. e4 {a comment} e5 (1... c5) ; a line comment\r\n2. f4 *');
  await page.waitForText("#moves", "1. e4 e5 2. f4");
  await waitForGameCount(page, 'line "1. e4 e5 2. f4"');
  await page.paste("8/8/8/4k3/8/8/4P3/4K3 w");
  await page.waitForPiece("black king", "e5");
  await page.submit("#move-text", "1. e4 Ke3");
  await page.waitForText("#board-status", "Ke3");
  await page.waitForPiece("black king", "e5");
});

testPage("after a move on the board, the keys step and turn it", {}, async (page) => {
  await page.fill("#query", "mate");
  await page.clickSquares("e2", "e4");
  await page.waitForText("#moves [aria-current]", "e4");
  await page.press("ArrowLeft", "F");
  await page.waitForPiece("white pawn", "e2");
  await page.waitForText("#board.orientation-black");
  await page.waitForValue("#query", "mate");
});

testPage("Find position adds to the query", { state: { q: "mate", play: "e2e4", ply: 1 } }, async (page) => {
  await page.click("#find-position");
  await page.waitForValue("#query", 'mate and ever(line "1. e4")');
  await waitForGameCount(page, 'mate and ever(line "1. e4")');
});

testPage(
  "placed pieces add to the query, and Clear removes their term",
  { state: { q: "year < 1900" } },
  async (page) => {
    await page.click("#mode-pattern");
    await page.click('[aria-label="white knight"]');
    await page.clickSquares("d5");
    await page.waitForValue("#query", 'year < 1900 and board "8/8/8/3N4/8/8/8/8"');
    await waitForGameCount(page, "year < 1900 and N on d5");
    await page.page.hover('[aria-label="black king"]');
    await page.page.mouse.down();
    await page.page.mouse.move(...(await page.getSquareCenter("g8")), { steps: 4 });
    await page.page.mouse.up();
    await page.click("#either-colour");
    await page.waitForValue("#query", 'year < 1900 and flipcolor(board "6k1/8/8/3N4/8/8/8/8")');
    await page.click('[aria-label="white knight"]');
    await page.clickSquares("d5");
    await page.waitForValue("#query", 'year < 1900 and flipcolor(board "6k1/8/8/8/8/8/8/8")');
    await page.click("#clear");
    await page.waitForValue("#query", "year < 1900");
    await page.click("#mode-play");
    await page.waitForPiece("white king", "e1");
  },
);

testPage(
  "the page reports invalid URL state and recovers",
  { state: { play: "e2e5", ply: "x", tab: "?" } },
  async (page) => {
    await page.waitForText("#board-status", '"e2e5", is illegal');
    await waitForGameCount(page, "true");
    await page.clickSquares("d2", "d4");
    await page.waitForText("#moves [aria-current]", "d4");
  },
);

testPage("the board does not move when a game opens or closes", {}, async (page) => {
  const expected = await page.getBounds("#board");
  await page.click(".game");
  await page.waitForText("#game-details");
  assert.deepEqual(await page.getBounds("#board"), expected);
  await page.click("#close-game");
  await page.click("#mode-pattern");
  assert.deepEqual(await page.getBounds("#board"), expected);
});
