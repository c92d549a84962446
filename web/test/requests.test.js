import assert from "node:assert/strict";

import { testPage, waitForGameCount } from "./support/fixtures.js";
import { waitUntil } from "./support/page-driver.js";

testPage("a slow query replaces the previous answer with a status", { state: { q: "mate" } }, async (page, proxy) => {
  proxy.hold(/promotion/);
  await page.submit("#query", "promotion");
  await page.waitForText("#summary", /^Searching… Cancel$/);
  await page.waitForText("#explorer .pending");
  await page.waitForCount(".game, .score, #explorer tr", 0);
  proxy.restore();
  await waitForGameCount(page, "promotion");
  await page.waitForText("#explorer tbody tr");
});

testPage("Cancel and a newer query abort the requests", {}, async (page, proxy) => {
  const waitForAbortCount = (expected) => waitUntil(() => assert.equal(proxy.abortedRequests.length, expected));
  const waitForRequestCount = (expected) =>
    waitUntil(() => assert.equal(proxy.requests.filter((request) => request.includes("promotion")).length, expected));
  proxy.hold(/promotion/);
  await page.submit("#query", "promotion");
  await waitForRequestCount(3);
  await page.click("#summary .cancel");
  await page.waitForText("#summary", "Cancelled");
  await waitForAbortCount(3);
  await page.click("#summary .retry");
  await waitForRequestCount(6);
  await page.submit("#query", "mate");
  await waitForAbortCount(6);
  proxy.restore();
  await waitForGameCount(page, "mate");
});

testPage("moves played ahead of a slow server are kept", {}, async (page, proxy) => {
  proxy.hold(/./);
  await page.clickSquares("e2", "e4", "c7", "c5", "g1", "f3");
  await page.waitForPiece("white knight", "f3");
  proxy.restore();
  await page.waitForText("#moves", "1. e4 c5 2. Nf3");
});

testPage("an illegal move played ahead of the server is taken back", {}, async (page, proxy) => {
  proxy.hold(/./);
  await page.clickSquares("e2", "e4", "c7", "c3");
  await page.waitForPiece("black pawn", "c3");
  proxy.restore();
  await page.waitForPiece("black pawn", "c7");
  await page.waitForText("#moves", /^1\. e4$/);
});

testPage("Retry recovers from a failed request", {}, async (page, proxy) => {
  proxy.disconnect(/./);
  await page.clickSquares("e2", "e4");
  for (const selector of ["#summary", "#explorer", "#board-status"]) await page.waitForText(selector, "not responding");
  proxy.restore();
  await page.click("#summary .retry");
  await waitForGameCount(page, 'line "1. e4"');
  await page.waitForCount(".status", 0);
});

testPage("a move recovers from a failed request", {}, async (page, proxy) => {
  proxy.disconnect(/./);
  await page.clickSquares("e2", "e4");
  await page.waitForText("#board-status", "not responding");
  proxy.restore();
  await page.clickSquares("e7", "e5");
  await waitForGameCount(page, 'line "1. e4 e5"');
  await page.waitForCount(".status", 0);
});

testPage("a full queue is retried, and then offers Retry", {}, async (page, proxy) => {
  proxy.overload(/mate/);
  await page.submit("#query", "mate");
  await page.waitForText("#summary .failed", "busy");
  assert.equal(proxy.requests.filter((request) => /^\/api\/stats .*mate/.test(request)).length, 3);
  await page.click("#summary .retry");
  await page.waitForText("#summary .pending", "Trying again");
  proxy.restore();
  await waitForGameCount(page, "mate");
});
