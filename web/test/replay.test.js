import assert from "node:assert/strict";

import { MAX_ROW_COUNT, fetchCount, readDownload, testPage, waitForGameCount } from "./support/fixtures.js";
import { waitUntil } from "./support/page-driver.js";

const ANNOTATED_GAME = { q: 'white = "Annotator" and (white plays Bc4 then white plays Qh5)' };

testPage(
  "a replay has comments, marks, variations and the bounds of the match",
  { state: ANNOTATED_GAME },
  async (page) => {
    await page.click(".game");
    const expected =
      "Before the game. 1. e4! Best by test. 1... e5 1... c5 The Sicilian. 2. Nf3 2. c3 d5 2... d6 " +
      "match starts 2. Bc4 Nc6 3. Qh5 match ends Nf6?? +− 4. Qxf7#";
    await page.waitForText("#moves", expected);
    await page.click("#moves .variation button", "d5");
    await page.waitForPiece("white pawn", "c3");
    await page.waitForParameter("variation", "1");
    await page.page.reload();
    await page.waitForText("#moves [aria-current]", "d5");
    await page.press("ArrowLeft", "ArrowLeft", "ArrowRight");
    await page.waitForText("#moves [aria-current]", "Nf3");
    await page.click("#moves .match-bound", "match starts");
    await page.waitForText("#moves [aria-current]", "e5");
  },
);

testPage("a replay displays both clocks and the evaluation", { state: ANNOTATED_GAME }, async (page) => {
  await page.click(".game");
  await page.waitForText("#clock-white", "2:50");
  await page.waitForText("#clock-black", "2:41");
  await page.waitForText("#evaluation", "+0.2");
  await page.press("ArrowRight", "ArrowRight");
  await page.waitForText("#clock-black", "0:09.5");
  await page.waitForText("#evaluation", "#1");
  const { x, y } = await page.getBounds("#evaluation svg");
  await page.page.mouse.click(Math.round(x + 3), Math.round(y + 10));
  await page.waitForText("#clock-white", "3:00");
});

testPage("the explorer is in view during a replay", { state: { q: 'white = "Timed"' } }, async (page) => {
  await page.click(".game");
  await page.press("ArrowRight");
  await page.waitForText("#explorer tr.current", "Nf6");
  await page.waitForInView("#explorer tr.current");
});

const getScrollOffset = (page) => page.page.$eval("#results-panel", (pane) => Math.round(pane.scrollTop));

testPage("Back and a reload restore the list of an open game and its offset", {}, async (page) => {
  await page.clickSquares("e2", "e4");
  await waitForGameCount(page, 'line "1. e4"');
  await page.click(".game", "Capablanca");
  await page.waitForText("#game-details");
  const expectedGames = await page.getTexts(".game");
  const expectedOffset = await getScrollOffset(page);
  const waitForSameList = () =>
    waitUntil(async () => {
      assert.deepEqual(await page.getTexts(".game"), expectedGames);
      assert.equal(await getScrollOffset(page), expectedOffset);
      assert.match((await page.getTexts("#scope"))[0], /after 1\. e4 ×$/);
    });
  assert.ok(expectedOffset > 0);
  await page.press("ArrowRight", "ArrowRight");
  await waitForSameList();
  await page.clickSquares("a7", "a5");
  await page.waitForText("#summary h2", /^0 games$/);
  await page.waitForText("#scope", "a5");
  await page.goBack();
  await waitForSameList();
  await page.page.reload();
  await waitForSameList();
  await page.waitForText("#game-details");
});

testPage("a reload keeps the further pages of a sorted list", { state: { sort: "date:desc" } }, async (page) => {
  await page.waitForText(".game:first-child", "2001");
  await page.waitForCount(".game", 24);
  await page.click("#more");
  await page.waitForParameter("pages", "2");
  await page.page.reload();
  await page.waitForCount(".game", 48);
});

testPage(
  "Download PGN saves more games than one response holds",
  { state: { sort: "date:desc" } },
  async (page, proxy) => {
    const gameCount = await fetchCount("true");
    assert.ok(gameCount > 2 * MAX_ROW_COUNT);
    proxy.disconnect(/^\/api\/pgn .*"skip":25/);
    await page.click("#download");
    await page.waitForText("#download-status", "not responding");
    proxy.restore();
    await page.click("#download-status .retry");
    const games = (await readDownload("games.pgn")).split(/^(?=\[Event )/m);
    assert.equal(new Set(games).size, gameCount);
    assert.equal(games.length, gameCount);
  },
);

testPage(
  "a URL of the previous release opens its game",
  { state: { q: "white plays Qb8+", game: 8, ply: 30, narrow: true } },
  async (page) => {
    await page.waitForText(".player-bar", "Morphy, Paul");
    await page.waitForPiece("white queen", "b3");
    await page.press("End", "ArrowLeft");
    await page.waitForParameter("ply", "32");
    await page.click("#download-game");
    assert.match(await readDownload("game-8.pgn"), /Morphy.*17\.\s+Rd8#/s);
  },
);

testPage("a Chess960 game replays from its start position", { state: { q: 'white = "Shuffler"' } }, async (page) => {
  await page.click(".game");
  await page.waitForText("#moves", "7. O-O-O");
  await page.clickSquares("f1", "b1");
  await page.waitForPiece("white king", "c1");
  await page.waitForPiece("white rook", "d1");
});
