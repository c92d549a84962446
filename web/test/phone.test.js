import assert from "node:assert/strict";

import { PHONE, testPage, waitForGameCount } from "./support/fixtures.js";

testPage("on a phone, the board and the results are one tap apart", { viewport: PHONE }, async (page) => {
  const boardBounds = await page.getBounds("#board");
  await page.fill("#query", "mate");
  await waitForGameCount(page, "mate");
  await page.waitForInView(".game");
  await page.click("#pane-board");
  for (const selector of ["#reset", "#mode-pattern", "#mode-play"]) {
    await page.click(selector);
    await page.waitForInView("#board");
    assert.deepEqual(await page.getBounds("#board"), boardBounds);
  }
  await page.click("#pane-results", /Results: \d+ games/);
  await page.click(".game:last-child");
  await page.waitForText("#game-details");
  await page.waitForInView("#board");
  await page.submit("#query", "castle");
  await waitForGameCount(page, "castle");
  await page.waitForInView("#summary h2");
  await page.waitForInView(".game");
});

testPage(
  "on a phone, taps edit a pattern and the filters open",
  { viewport: PHONE, state: "place=true" },
  async (page) => {
    await page.click('[aria-label="black queen"]');
    await page.page.touchscreen.tap(...(await page.getSquareCenter("h4")));
    await page.waitForValue("#query", 'board "8/8/8/8/7q/8/8/8"');
    await page.waitForInView("#board");
    await page.click("#toggle-filters");
    await page.select("#filter-result", "Draw");
    await page.waitForValue("#query", 'board "8/8/8/8/7q/8/8/8" and result = "1/2-1/2"');
  },
);
