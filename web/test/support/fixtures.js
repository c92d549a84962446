/** The fixtures that all tests share: a server on an ephemeral loopback port, and a browser. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposableSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

import { launchBrowser } from "./browser.js";
import { PGN } from "./games.js";
import { PageDriver, waitUntil } from "./page-driver.js";
import { FaultProxy } from "./proxy.js";

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 390, height: 750, hasTouch: true };
/** Less than the number of games, so that a download takes several requests. */
export const MAX_ROW_COUNT = 25;

const temporaryDirectory = mkdtempDisposableSync(join(tmpdir(), "aixq-web-"));

/** Writes a file in the temporary directory, and returns its path. */
export function writeTemporaryFile(name, content) {
  writeFileSync(join(temporaryDirectory.path, name), content);
  return join(temporaryDirectory.path, name);
}

const serverOptions = ["--listen", "127.0.0.1:0", "--max-rows", String(MAX_ROW_COUNT)];
const server = spawn(process.env.AIXQ, ["serve", writeTemporaryFile("source.pgn", PGN), ...serverOptions]);
process.on("exit", () => server.kill());

async function waitForServerUrl() {
  for await (const line of createInterface(server.stderr)) if (line.includes("http://")) return line.split(" ").at(-1);
  throw new Error("the server closed stderr without printing its URL");
}

const serverUrl = await waitForServerUrl();
const browser = await launchBrowser(temporaryDirectory.path);

after(async () => {
  await browser.close();
  server.kill();
  await once(server, "exit");
  temporaryDirectory.remove();
});

/**
 * Registers a test that calls `body` with a driver and a proxy, on a new page with `state` in the URL fragment. The
 * test fails on an uncaught exception or a violation of the content security policy.
 */
export function testPage(name, { state = {}, viewport = DESKTOP }, body) {
  test(name, async () => {
    const proxy = await FaultProxy.start(serverUrl);
    const page = await browser.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => message.text().startsWith("CSP") && errors.push(message.text()));
    await page.evaluateOnNewDocument(() => {
      addEventListener("securitypolicyviolation", (event) => console.error(`CSP: ${event.violatedDirective}`));
    });
    try {
      await page.setViewport(viewport);
      await page.goto(`${proxy.url}/#${new URLSearchParams(state)}`);
      const driver = new PageDriver(page);
      await driver.waitForIdle();
      await body(driver, proxy);
    } finally {
      await page.close();
      proxy.close();
      assert.deepEqual(errors, []);
    }
  });
}

export async function fetchApi(path, parameters) {
  const response = await fetch(`${serverUrl}/api/${path}`, { method: "POST", body: JSON.stringify(parameters) });
  const body = await response.json();
  assert.ok(response.ok, JSON.stringify({ parameters, body }));
  return body;
}

export const fetchCount = async (q) => (await fetchApi("count", { q })).count;

/** Waits until the summary has the number of games that match `q`. */
export const waitForGameCount = async (driver, q) =>
  driver.waitForText("#summary h2", new RegExp(`^${await fetchCount(q)} games?$`));

/** Waits until the browser has saved `name`, and returns and deletes its content. */
export function readDownload(name) {
  const path = join(temporaryDirectory.path, name);
  return waitUntil(() => {
    const content = readFileSync(path, "utf8");
    assert.notEqual(content, "");
    rmSync(path);
    return content;
  });
}
