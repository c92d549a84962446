import assert from "node:assert/strict";

import { fetchCount, testPage, waitForGameCount } from "./support/fixtures.js";
import { HTML_PLAYER_NAME } from "./support/games.js";

testPage(
  "the filters write the query, and keep what was typed",
  { state: { q: "castle then check" } },
  async (page) => {
    await page.fill("#filter-player", "ander");
    await page.click("#filter-player-completions li", "Anderssen, Adolf");
    await page.select("#filter-color", "White");
    await page.select("#filter-result", "White won");
    await page.submit("#filter-year-min", "1850");
    await page.submit("#filter-year-max", "1860");
    const q = '(castle then check) and white ~ "Anderssen, Adolf" and result = "1-0" and year in 1850..1860';
    await page.waitForValue("#query", q);
    await waitForGameCount(page, q);
    await page.submit("#filter-player", "");
    await page.waitForValue("#query", '(castle then check) and result = "1-0" and year in 1850..1860');
  },
);

testPage("the filters for opening, rating and speed select games", {}, async (page) => {
  await page.fill("#filter-opening", "evans gam");
  await page.waitForText("#filter-opening-completions li", "Evans Gambit");
  await page.press("ArrowDown", "Enter");
  await page.waitForValue("#query", 'opening_name ~ "Italian Game: Evans Gambit"');
  await page.waitForText(".game", "Anderssen");
  await page.submit("#filter-opening", "");
  await page.select("#filter-speed", "Classical");
  await page.submit("#filter-rating-min", "2050");
  await page.waitForValue("#query", 'speed = "classical" and average_rating >= 2050');
  await page.waitForText("#summary h2", /^10 games$/);
});

testPage("a typed query sets the filters", { state: { q: 'year > 1899 and black ~ "Lasker"' } }, async (page) => {
  await page.waitForValue("#filter-player", "Lasker");
  await page.waitForValue("#filter-color", "black");
  await page.waitForValue("#filter-year-min", "1900");
});

testPage("the result filter selects a player's own losses", { state: { q: 'player ~ "Timed"' } }, async (page) => {
  await page.select("#filter-result", "Player lost");
  await page.waitForValue("#query", 'player ~ "Timed" and outcome = "loss"');
  await page.waitForText("#summary h2", /^5 games$/);
  await page.waitForText("#explorer-scope", "5 finished games");
});

testPage(
  "a pattern can be restricted to the player",
  { state: { q: 'player ~ "Reader" and gives_mate' } },
  async (page) => {
    await page.submit("#query", 'player ~ "Annotator" and blunder');
    await page.waitForText("#summary h2", /^1 game$/);
    await page.click("#own");
    await page.waitForText("#summary h2", /^0 games$/);
  },
);

testPage("a bare name or opening gets a suggestion", {}, async (page) => {
  await page.fill("#query", "Paul Morphy");
  await page.click("#query-error button", "Player: Paul Morphy");
  await page.waitForValue("#query", 'player ~ "Paul Morphy"');
  await page.fill("#query", "year < 1900 and King's Gambit");
  await page.click("#query-error button", "Opening: King's Gambit");
  await page.waitForValue("#query", `year < 1900 and opening_name ~ "King's Gambit"`);
});

testPage("an empty result has the server's note", { state: { q: 'black = "Lasker"' } }, async (page) => {
  await page.waitForText(".note", "use ~ to match its words");
  await page.click(".note button", "Lasker, Emanuel");
  await waitForGameCount(page, 'black = "Lasker, Emanuel"');
  await page.submit("#query", 'opening ~ "Sicilian"');
  await page.waitForText(".note", "opening_name");
});

testPage("Back returns to the previous query", {}, async (page) => {
  await page.fill("#query", "mate");
  await waitForGameCount(page, "mate");
  await page.fill("#query", "castle and ply < 9");
  await page.waitForParameter("q", "castle and ply < 9");
  await page.submit("#query", "promotion");
  await page.waitForParameter("q", "promotion");
  await page.goBack();
  await page.waitForValue("#query", "castle and ply < 9");
  await page.goBack();
  await page.waitForValue("#query", "mate");
  await waitForGameCount(page, "mate");
});

testPage("an error is underlined as typed, and its fix applies", { state: { play: "e2e4", ply: 1 } }, async (page) => {
  await page.fill("#query", 'white ~ "Légal" and (gives_mat or mate)');
  await page.waitForText("#underlay mark", /^gives_mat$/);
  await page.click("#query-error button", "gives_mate");
  await page.waitForValue("#query", 'white ~ "Légal" and (gives_mate or mate)');
  await page.waitForText("#summary h2", /^1 game$/);
  await page.waitForCount("#underlay mark", 0);
});

testPage("the completion list does not cover the error", {}, async (page) => {
  await page.fill("#query", "smoth");
  await page.waitForText("#completions", "smothered_mate");
  await page.waitForText("#query-error", "smoth");
  await page.waitForInView("#query-error strong");
  await page.press("Tab");
  await waitForGameCount(page, "smothered_mate");
});

testPage("an error has no hint for a shell", { state: { q: "white ~ Morphy" } }, async (page) => {
  await page.waitForText("#query-error", "text needs quotes");
  assert.doesNotMatch((await page.getTexts("body"))[0], /shell/);
  await page.click("#query-error button");
  await page.waitForValue("#query", 'white ~ "Morphy"');
  await page.submit("#query", 'outcome = "win"');
  await page.waitForText("#summary", "Enter a name under Player");
});

testPage("curly quotes are accepted", { state: { q: "white ~ “Morphy”" } }, async (page) => {
  await waitForGameCount(page, 'white ~ "Morphy"');
  await page.fill("#query", "black ~ ‘Lasker’");
  await page.waitForValue("#query", "black ~ 'Lasker'");
  await waitForGameCount(page, 'black ~ "Lasker"');
});

testPage("the help has the language, and every example runs", {}, async (page) => {
  await page.click("#open-help");
  await page.waitForText("#help dt", "points(SET)");
  const examples = await page.page.$$eval("#help .chip", (chips) => chips.map((chip) => chip.title));
  for (const q of examples) assert.ok((await fetchCount(q)) > 0, q);
  for (const q of await page.getTexts("#help dt button")) await fetchCount(q);
  await page.fill("#help-filter", "smothered");
  await page.waitForCount("#help dt", 1);
  await page.click("#help dt button");
  await waitForGameCount(page, "smothered_mate");
});

testPage("HTML in names, tags, comments and queries is text", { state: { q: "year = 2001" } }, async (page) => {
  await page.click(".game", HTML_PLAYER_NAME);
  await page.waitForText("#game-details", "</div><script>1</script>");
  await page.waitForText("#moves .comment", "<b>A comment</b>");
  await page.click("#tab-stats");
  await page.select("#by", "Player");
  await page.waitForText("#results td", "<b>Bold</b> & Co");
  await page.fill("#query", HTML_PLAYER_NAME);
  await page.waitForText("#query-error strong");
  assert.equal((await page.page.$$("main img, main b, main script")).length, 0);
});
