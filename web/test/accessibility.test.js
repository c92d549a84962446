import assert from "node:assert/strict";

import axe from "axe-core";

import { DESKTOP, PHONE, testPage, waitForGameCount } from "./support/fixtures.js";

const VIEWS = {
  games: { q: "mate" },
  replay: { q: 'white = "Annotator"', game: 33, ply: 4, start: 2, end: 4 },
  "pattern editor": "place=true&q=gives_mat",
  statistics: { q: 'player ~ "Lasker"', tab: "stats", by: "year", measure: "score" },
  heatmap: { q: "mate", tab: "heatmap" },
  player: { q: 'player ~ "Timed"', tab: "player" },
  repertoire: { tab: "repertoire", repertoire: "1. e4 e5 2. Nf3" },
  help: { tab: "help" },
};

async function listViolations(page) {
  await page.page.evaluate(axe.source);
  const { violations } = await page.page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target} ${node.failureSummary}`));
}

const getOverflowWidth = (element) => element.scrollWidth - element.clientWidth;

for (const [name, state] of Object.entries(VIEWS)) {
  testPage(`axe finds no violation in the view: ${name}`, { state, viewport: DESKTOP }, async (page) => {
    assert.deepEqual(await listViolations(page), []);
    await page.enableDarkMode();
    assert.deepEqual(await listViolations(page), []);
    await page.page.setViewport({ width: PHONE.width, height: PHONE.height });
    assert.deepEqual(await listViolations(page), []);
    for (const selector of ["html", "#results-panel"])
      assert.equal(await page.page.$eval(selector, getOverflowWidth), 0);
  });
}

function getLuminance(color) {
  const [red, green, blue] = color.match(/\d+/g).map((channel) => ((channel / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

testPage("losses contrast with the background in dark mode", { state: { q: 'player ~ "Lasker"' } }, async (page) => {
  await page.enableDarkMode();
  const getBackground = (selector) => page.page.$eval(selector, (element) => getComputedStyle(element).backgroundColor);
  const cardLuminance = getLuminance(await getBackground(".card"));
  for (const selector of [".by-color .losses", ".by-outcome .losses"]) {
    const contrast = (getLuminance(await getBackground(selector)) + 0.05) / (cardLuminance + 0.05);
    assert.ok(contrast >= 3, `${selector} has the contrast ${contrast}`);
  }
});

testPage("the keyboard alone searches, filters, plays and replays", {}, async (page) => {
  const { keyboard } = page.page;
  await page.tabTo("#query");
  await keyboard.type("gives_mate\n");
  await page.tabTo("#filter-player");
  await keyboard.type("morph");
  await page.waitForText("#filter-player-completions li", "Morphy");
  await page.press("ArrowDown", "Enter");
  await page.waitForValue("#query", 'gives_mate and player ~ "Morphy, Paul"');
  await page.tabTo("#move-text");
  await keyboard.type("e4\n");
  await page.waitForText("#opening", "King's Pawn Game");
  await page.tabTo("#explorer td button");
  await page.press("Enter");
  await page.waitForText("#scope", "1. e4 e5");
  await page.waitForIdle();
  await page.tabTo(".game");
  await page.press("Enter");
  await page.waitForText("#game-details");
  await page.press("End");
  await page.waitForText("#moves [aria-current]", "#");
});

testPage("the keyboard alone edits a pattern", {}, async (page) => {
  await page.tabTo("#mode-pattern");
  await page.press("Enter");
  await page.tabTo('[aria-label="white knight"]');
  await page.press("Space");
  await page.tabTo("#square");
  await page.page.keyboard.type("d5");
  await waitForGameCount(page, "N on d5");
});
