/** The actions and assertions that the tests perform on the page. */

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

const TIMEOUT_MS = 20_000;
const POLL_INTERVAL_MS = 40;

/** Repeats `assertion` until it does not throw, and returns its result. Rethrows its error after the timeout. */
export async function waitUntil(assertion) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return await assertion();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(POLL_INTERVAL_MS);
  }
}

const matchesText = (text, pattern) => (pattern instanceof RegExp ? pattern.test(text) : text.includes(pattern));

export class PageDriver {
  constructor(page) {
    this.page = page;
  }

  /** Returns the text of each element that matches `selector`, or null for one that is stale or invisible. */
  getTexts(selector) {
    return this.page.$$eval(selector, (elements) =>
      elements.map((element) => {
        const isLive = element.checkVisibility({ visibilityProperty: true }) && !element.closest("[inert]");
        return isLive ? (element.innerText ?? element.textContent).replace(/\s+/g, " ").trim() : null;
      }),
    );
  }

  /** Waits until an element that matches `selector` has `pattern`, and returns its index. */
  waitForText(selector, pattern = "") {
    return waitUntil(async () => {
      const texts = await this.getTexts(selector);
      const index = texts.findIndex((text) => text !== null && matchesText(text, pattern));
      assert.ok(index >= 0, `expected ${pattern} in ${selector}, found ${JSON.stringify(texts).slice(0, 600)}`);
      return index;
    });
  }

  waitForCount(selector, expected) {
    return waitUntil(async () => {
      const actual = (await this.getTexts(selector)).filter((text) => text !== null).length;
      assert.equal(actual, expected, `expected ${expected} of ${selector}, found ${actual}`);
    });
  }

  waitForValue(selector, expected) {
    return waitUntil(async () => assert.equal(await this.page.$eval(selector, (input) => input.value), expected));
  }

  waitForFocus(selector) {
    const isFocused = () => this.page.evaluate((selector) => document.activeElement.matches(selector), selector);
    return waitUntil(async () => assert.ok(await isFocused(), `expected the focus on ${selector}`));
  }

  /** Waits until the URL has `expected` as the parameter `name`. */
  waitForParameter(name, expected) {
    const getParameter = (name) => new URLSearchParams(location.hash.slice(1)).get(name);
    return waitUntil(async () => assert.equal(await this.page.evaluate(getParameter, name), expected));
  }

  /** Waits until no request is pending. */
  async waitForIdle() {
    await this.waitForText("#query");
    await waitUntil(async () => assert.equal((await this.page.$$(".pending")).length, 0));
  }

  waitForPiece(piece, square) {
    const listPieces = (nodes) => nodes.map((node) => `${node.cgPiece} ${node.cgKey}`);
    return waitUntil(async () => {
      const pieces = await this.page.$$eval("#board piece:not(.fading)", listPieces);
      assert.ok(pieces.includes(`${piece} ${square}`), `expected a ${piece} on ${square}, found ${pieces}`);
    });
  }

  async click(selector, pattern) {
    const index = await this.waitForText(selector, pattern);
    await (await this.page.$$(selector))[index].click();
  }

  /** Replaces the text of an input. */
  async fill(selector, text) {
    await this.click(selector);
    await this.page.$eval(selector, (input) => input.select());
    await (text ? this.page.keyboard.type(text) : this.press("Backspace"));
  }

  async submit(selector, text) {
    await this.fill(selector, text);
    await this.press("Enter");
  }

  async select(selector, label) {
    await this.waitForText(selector);
    const findValue = (select, label) => [...select.options].find((option) => option.text === label).value;
    await this.page.select(selector, await this.page.$eval(selector, findValue, label));
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Presses Tab until the focus is on `selector`. */
  async tabTo(selector) {
    for (let pressCount = 0; pressCount < 100; pressCount += 1) {
      await this.press("Tab");
      if (await this.page.evaluate((selector) => document.activeElement.matches(selector), selector)) return;
    }
    assert.fail(`Tab does not reach ${selector}`);
  }

  /** Pastes `text` into the focused element, without the system clipboard. */
  paste(text) {
    return this.page.evaluate((text) => {
      const event = new Event("paste", { bubbles: true, cancelable: true });
      document.activeElement.dispatchEvent(Object.assign(event, { clipboardData: { getData: () => text } }));
    }, text);
  }

  goBack() {
    return this.page.evaluate(() => history.back());
  }

  getBounds(selector) {
    return this.page.$eval(selector, (element) => element.getBoundingClientRect().toJSON());
  }

  /** Whether the centre of the first element that matches `selector` is on screen and not covered. */
  isInView(selector) {
    return this.page.$eval(selector, (element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    });
  }

  waitForInView(selector) {
    return waitUntil(async () => assert.ok(await this.isInView(selector), `expected ${selector} in view`));
  }

  async getSquareCenter(square) {
    const { x, y, width } = await this.getBounds("#board cg-board");
    return [x + ((square.charCodeAt(0) - 96.5) * width) / 8, y + ((8.5 - square[1]) * width) / 8].map(Math.round);
  }

  async clickSquares(...squares) {
    await this.waitForText("#board cg-board");
    for (const square of squares) await this.page.mouse.click(...(await this.getSquareCenter(square)));
  }

  /** Activates the page's dark style rules, since Firefox cannot emulate the media feature. */
  enableDarkMode() {
    return this.page.evaluate(() => {
      document.documentElement.style.colorScheme = "dark";
      const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
      for (const rule of rules) if (rule.conditionText?.includes("color-scheme: dark")) rule.media.mediaText = "all";
    });
  }
}
