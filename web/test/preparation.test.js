import { fetchCount, testPage, writeTemporaryFile } from "./support/fixtures.js";

testPage("the player tab has the report and the opening tree", { state: { tab: "player" } }, async (page) => {
  await page.click("#results .chip", "Timed");
  await page.waitForValue("#query", 'player ~ "Timed"');
  await page.waitForText("#player-results tr", /^White 20 .* 75\.0%/);
  await page.waitForText(".line-chart", "peak of 2190");
  await page.waitForText("#main-lines tr", "1. Nf3");
  await page.waitForText("#accuracy tr", "Opening");
  await page.waitForText("#clock-use tr", "Classical");
  await page.click("#opening-tree button", "1... Nf6");
  await page.waitForPiece("black knight", "f6");
  await page.waitForText("#opening-tree th", "After 1. Nf3 Nf6");
  await page.waitForText("#summary h2", /^20 games$/);
});

const OPPONENT_STATE = { q: 'player ~ "Opponent"', tab: "player" };

testPage("the tree with Black has the player's results", { state: OPPONENT_STATE }, async (page) => {
  await page.click("#color-black");
  await page.waitForText('#opening-tree tr:has([title="Opponent won 5, drew 0, lost 15"])', "1. Nf3");
});

testPage("a pasted repertoire has gaps and deviations", { state: { tab: "repertoire" } }, async (page) => {
  await page.fill("#repertoire", "1. e4 e5 2. Nf3 (2. Bc4) Nc6 3. Bb5");
  await page.click("#compare");
  const gameCount = await fetchCount('line "1. e4 e5 2. Nf3 d6"');
  await page.waitForText(
    "#repertoire-rows tr",
    new RegExp(`^1\\. e4 e5 2\\. Nf3 d6 Philidor Defense \\S+% ${gameCount} `),
  );
  await page.click("#repertoire-rows button", "2. Nf3 d6");
  await page.waitForPiece("black pawn", "d6");
  await page.select("#report", "Conflicts");
  await page.waitForText("#repertoire-rows tr", "Nf3, Bc4");
  await page.select("#report", "Deviations");
  await page.submit("#filter-player", "Morphy");
  await page.page.reload();
  await page.waitForText("#repertoire-rows tr", /Duke.*The opponent deviates 2\.\.\. d6 Nc6$/);
  await page.click("#repertoire-rows button", "Duke");
  await page.waitForText(".player-bar", "Morphy");
  await page.waitForText("#moves [aria-current]", "Nf3");
});

testPage("a repertoire file may be UTF-16, and large with comments", { state: { tab: "repertoire" } }, async (page) => {
  const uploadFile = async (content) =>
    (await page.page.$("#repertoire-file")).uploadFile(writeTemporaryFile("repertoire.pgn", content));
  const pgn = `\ufeff[Event "A"]\r\n\r\n1. e4 { ${"A comment. ".repeat(9000)} } e5 *\r\n\r\n[Event "B"]\r\n\r\n1. d4 d5 *`;
  await uploadFile(Buffer.from(pgn, "utf16le"));
  await page.select("#report", "Conflicts");
  await page.waitForText("#repertoire-rows tr", "e4, d4");
  await uploadFile("1. e4 e5 *\n".repeat(9000));
  await page.waitForText("#results .failed", "limit");
  await uploadFile("1. e4 Ke3");
  await page.waitForText("#results .response .failed", "Ke3");
});
