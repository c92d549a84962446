import assert from "node:assert/strict";

import { fetchApi, fetchCount, testPage } from "./support/fixtures.js";

testPage(
  "By player has each player's own results, and says so",
  { state: { q: 'player ~ "Emanuel Lasker"' } },
  async (page) => {
    await page.waitForText("#summary", "Emanuel Lasker won / drew / lost");
    await page.click("#tab-stats");
    await page.select("#by", "Player");
    await page.waitForText("#groups th", "Player won / drew / lost");
    await page.waitForText('#groups tr:has([title="Player won 3, drew 0, lost 1"])', "Lasker, Emanuel");
  },
);

testPage("every bar names the side of its results", { state: { q: "mate", tab: "stats" } }, async (page) => {
  for (const selector of ["#summary", "#groups", "#explorer"]) {
    await page.waitForText(selector, "White won / drawn / Black won");
    await page.waitForText(`${selector} .score[title^="White won"]`);
  }
  await page.submit("#query", "smothered_mate");
  await page.waitForText("#summary", "Side with the pattern won");
});

testPage(
  "blunders by seconds left are a complete series of rates",
  { state: { q: 'blunder and white = "Timed"', tab: "stats" } },
  async (page) => {
    await page.select("#by", "Seconds left");
    await page.waitForText("#groups th", "Matches per move");
    const rows = await page.getTexts("#groups tbody tr");
    const keys = rows.map((row) => Number.parseInt(row)).filter(Number.isInteger);
    assert.deepEqual(
      keys,
      keys.toSorted((a, b) => a - b),
    );
    assert.ok(keys.length >= 149, `${keys.length} groups`);
    assert.match(rows[0], /100\.0%$/);
    assert.match(rows[70], / 0\.0%$/);
    await page.waitForText(".line-chart", "Matches per move by seconds left");
  },
);

testPage("any key has averages, rates and margins", { state: { q: 'white = "Timed"', tab: "stats" } }, async (page) => {
  await page.select("#by", "Other…");
  await page.submit("#by-expression", "bucket(white_rating, 100)");
  await page.select("#measure", "Average of…");
  await page.select("#of", "Rating");
  await page.waitForText("#groups thead", /^White rating, in steps of 100 Games Average rating /);
  const { groups } = await fetchApi("stats", { q: 'white = "Timed" and white_rating < 2100', avg: ["average_rating"] });
  // 7 wins in 10 games have the margin 1.96 * sqrt(0.7 * 0.3 / 10).
  await page.waitForText(
    "#groups tr",
    new RegExp(`^2000 10 2,0${groups[0]["avg(average_rating)"] - 2000} ± [\\d.]+ .*70\\.0% ± 28\\.4%$`),
  );
  await page.select("#measure", "Rate of…");
  await page.select("#of", "Other…");
  await page.submit("#of-expression", 'result = "0-1"');
  await page.waitForText("#groups tr", /^2000 10 30\.0% ± 28\.4% /);
  await page.waitForCount(".line-chart circle", 2);
  await page.submit("#by-expression", "nonsense");
  await page.waitForText("#results .failed", "nonsense");
});

testPage(
  "the share of games counts those that do not match",
  { state: { q: "mate and year < 1900", tab: "stats", by: "result" } },
  async (page) => {
    await page.select("#measure", "Share of games");
    const gameCount = await fetchCount('year < 1900 and result = "1-0"');
    const percent = (100 * (await fetchCount('mate and year < 1900 and result = "1-0"'))) / gameCount;
    await page.waitForText("#groups tr", `1-0 ${gameCount} ${percent.toFixed(1)}%`);
    await page.waitForText(".bar-chart", "Games that match by result");
  },
);

testPage("column headings are words", { state: { tab: "stats", by: "bucket(year, 10)" } }, async (page) => {
  await page.waitForText("#groups thead", /^Decade Games White won \/ drawn \/ Black won Score$/);
});

testPage("the heatmap of mates has the mated kings only", { state: { q: "mate" } }, async (page) => {
  const sumSquares = async () => (await page.getTexts(".heatmap td")).reduce((sum, text) => sum + Number(text), 0);
  await page.click("#tab-heatmap");
  await page.waitForText(".heatmap");
  assert.equal(await sumSquares(), await fetchCount("mate"));
  await page.select("#map", "Black's king, if in check or mated");
  await page.waitForIdle();
  assert.equal(await sumSquares(), await fetchCount("mate and black_to_move"));
});

testPage(
  "the heatmap counts every move",
  { state: { q: "move from [Nn]", tab: "heatmap", map: "to", each: true } },
  async (page) => {
    await page.waitForText("#summary h2", "moments");
    await page.waitForText('.heatmap [title^="f3:"]', /K$/);
  },
);

testPage(
  "without a pattern, a key that varies counts every move",
  { state: { q: 'white = "Timed"', tab: "stats" } },
  async (page) => {
    await page.select("#by", "Move number");
    await page.waitForText("#results .hint", "Every move of these games counts.");
    await page.waitForText("#groups tr", /^5 200 /);
  },
);
