// The explorer in a real browser. With KB_SOL_SCREENSHOTS set to a folder, it also saves a picture of each page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";

import { start } from "./site.js";

/** @typedef {import("playwright-core").Page} Page */

const STORED = 120;
const WIDE = { viewport: { width: 1280, height: 800 }, colorScheme: /** @type {const} */ ("light") };
const NARROW = { viewport: { width: 360, height: 740 }, colorScheme: /** @type {const} */ ("dark"), hasTouch: true };

const site = await start(STORED);
after(site.stop);

/** @param {string} path @returns {Promise<Record<string, string>[]>} */
async function items(path) {
  return (await (await fetch(`${site.url}/api/v1/${path}`)).json()).items;
}

/**
 * Fails on a console error or warning, a script's error, a dialog, or a request to anywhere else.
 * @param {import("playwright-core").BrowserContextOptions} options @param {(page: Page) => Promise<void>} visit
 */
async function browse(options, visit) {
  const context = await site.browser.newContext({ ...options, baseURL: site.url, permissions: ["clipboard-read", "clipboard-write"] });
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(`${page.url()}: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(`${page.url()}: ${error.message}`));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().startsWith(`${site.url}/`) || faults.push(`a request for ${request.url()}`));
  await visit(page).finally(() => context.close());
  assert.deepEqual(faults, []);
}

const [moon = {}, hostile = {}] = await items("launches");
const [trade = {}] = await items(`trades?mint=${moon.mint}&limit=1`);
const routed = (await items("swaps?order=desc")).find((swap) => swap.router) ?? {};
const [failed = {}] = await items("swaps?failed=true");
const [ofSample = {}] = await items("transfers?limit=1");

/** Each has a name, a path, and something that it must say. @type {[string, string, RegExp][]} */
const PAGES = [
  ["home", "/", /Lag behind now.*Most traded pairs.*MOON.*Latest swaps.*Latest launches.*Moon Coin.*Coverage and gaps/s],
  ["swap", `/tx/${routed.signature}`, /swapped .* for .* through Jupiter.*Calls.*route.*swap_base_input.*Transfers.*Balance changes/s],
  ["failure", `/tx/${failed.signature}`, /tried to swap.*It failed in Raydium.*failed here/s],
  ["sample", `/tx/${ofSample.signature}`, /succeeded.*Calls.*Transfers.*Balance changes/s],
  ["token", `/token/${moon.mint}`, /Moon Coin.*Last price.*Volume.*Trades.*Top traders/s],
  ["pair", `/pair/${moon.mint}/SOL?resolution=5m`, /MOON.*SOL.*Volume.*Trades.*Top traders/s],
  ["pool", `/pool/${trade.pool}?resolution=1s`, /raydium_cpmm.*Volume.*Trades.*Top traders/s],
  ["wallet", `/wallet/${trade.trader}`, /Realized.*Profit and loss.*MOON.*Swaps.*Transfers.*Transactions/s],
  ["program", `/program/${trade.program_id}`, /Not decoded.*Instructions.*swap_base_input.*Transactions/s],
  ["programs", "/programs?undecoded=true", /Not decoded/],
  ["slot", `/slot/${trade.slot}`, /Stored transactions.*succeeded/s],
  ["search", "/search?q=moon", /Moon Coin/],
  ["trades", `/trades?pool=${trade.pool}`, /buy.*Older/s],
  ["swaps", "/swaps", /MOON.*Older/s],
  ["failed-swaps", "/failed-swaps", /raydium_cpmm/],
  ["transfers", "/transfers", /MOON.*Older/s],
  ["launches", "/launches", /USDC.*lookalike/s],
  ["graduations", "/graduations", /No graduations are stored. kb-sol stream/],
  ["liquidity", "/liquidity", /kb-sol stream/],
  ["transactions", "/transactions", /succeeded.*Older/s],
];

for (const [size, options] of Object.entries({ wide: WIDE, narrow: NARROW })) {
  test(`every page shows its content and fits a ${size} screen`, () =>
    browse(options, async (page) => {
      for (const [name, path, content] of PAGES) {
        assert.equal((await page.goto(path))?.status(), 200, path);
        if (["token", "pair", "pool"].includes(name)) {
          assert.ok(Number(await page.locator("[data-drawn]").getAttribute("data-drawn")) > 2, path);
        }
        assert.match(await page.locator("main").innerText(), content);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${path} is too wide`);
        const folder = process.env.KB_SOL_SCREENSHOTS;
        if (folder) await page.screenshot({ path: join(folder, `${name}-${size}.png`), fullPage: true });
      }
    }));
}

test("each of the sample's transactions has a page that tells what happened", () =>
  browse(WIDE, async (page) => {
    await page.goto("/transactions?before=r2000_0_0_0_" + ofSample.signature);
    const paths = await page.locator('td a[href^="/tx/"]').evaluateAll((links) => links.map((link) => link.getAttribute("href") ?? ""));
    assert.ok(paths.length >= 36);
    for (const path of paths) {
      await page.goto(path);
      const story = await page.locator("#story").innerText();
      assert.match(story, / (sent|got|burned|called|swapped) .*\./s);
      assert.equal(await page.locator(".call.failing").count(), story.includes(", at call ") ? 1 : 0, story);
    }
  }));

test("hostile text stays text", () =>
  browse(WIDE, async (page) => {
    await page.goto(`/tx/${hostile.signature}`);
    assert.match(await page.locator("#story").innerText(), /launched <b>x<\/b> /);
    for (const path of ["/launches", `/token/${hostile.mint}`, "/search?q=<b>x</b>"]) {
      await page.goto(path);
      assert.match(await page.locator("main").innerText(), /<img src=x onerror=alert\(1\)>\\u\{202e\}"/, path);
      assert.equal(await page.locator('main img, .claim *, main a[href*="example.com"]').count(), 0, path);
    }
  }));

test("the keyboard searches, copies, and pages through a list", () =>
  browse(WIDE, async (page) => {
    await page.goto("/");
    await page.keyboard.press("/");
    await page.keyboard.type(`${trade.pool}\n`);
    await page.waitForURL(`/pool/${trade.pool}`);
    await page.locator(".subject .whole a").focus();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.getByText("Copied").waitFor();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), trade.pool);

    const shown = [];
    for (;;) {
      shown.push(...(await page.locator("#trades td:last-child .copy").evaluateAll((all) => all.map((one) => one.dataset.copy))));
      const older = page.getByRole("link", { name: "Older" });
      if ((await older.count()) === 0) break;
      await Promise.all([page.waitForEvent("load"), older.press("Enter")]);
    }
    const expected = await items(`trades?pool=${trade.pool}&order=desc`);
    assert.ok(expected.length > 70);
    assert.deepEqual(shown, expected.map((row) => row.signature));
  }));

test("a list and a chart follow a writer, unless they are paused", () =>
  browse(WIDE, async (page) => {
    // Without its longer timers, only the feed can update the page.
    await page.addInitScript("{ const set = setTimeout; window.setTimeout = (work, pause) => (pause >= 5000 ? 0 : set(work, pause)); }");
    await page.goto(`/pool/${trade.pool}`);
    const drawn = Number(await page.locator("[data-drawn]").getAttribute("data-drawn"));
    /** @param {number} from */
    const add = async (from) => {
      site.ingest(from, from + 12);
      const [latest = {}] = await items(`trades?pool=${trade.pool}&order=desc&limit=1`);
      return page.locator(`#trades tr:first-child a[href="/tx/${latest.signature}"]`);
    };
    await (await add(STORED)).waitFor();
    await page.locator(`[data-drawn="${drawn + 2}"]`).waitFor();

    await page.getByRole("button", { name: "Live" }).click();
    const row = await add(STORED + 12);
    await page.waitForTimeout(1500);
    assert.equal(await row.count(), 0);
    await page.getByRole("button", { name: "Paused" }).click();
    await row.waitFor();
    assert.ok(await page.getByRole("button", { name: "Live" }).evaluate((button) => button === document.activeElement));

    await page.locator("h1").selectText();
    await page.getByRole("button", { name: "Paused" }).click();
    await page.getByRole("button", { name: "Live" }).waitFor();
  }));

test("the pages of programs follow a writer", () =>
  browse(WIDE, async (page) => {
    await page.addInitScript("{ const set = setTimeout; window.setTimeout = (work, pause) => set(work, pause === 10000 ? 500 : pause); }");
    for (const [index, path] of ["/programs", `/program/${trade.program_id}`].entries()) {
      await page.goto(path);
      site.ingest(STORED + 24 + index * 3, STORED + 27 + index * 3);
      const [latest = {}] = await items("trades?order=desc&limit=1");
      await page.locator(`:is(#programs, #usage) a[href="/slot/${latest.slot}"]`).first().waitFor();
    }
  }));

test("candles with no price are drawn as volume", () =>
  browse(WIDE, async (page) => {
    const candles = await items(`candles?pool=${trade.pool}&order=desc&limit=3`);
    const unpriced = candles.map((candle) => Object.assign(candle, { open: null, high: null, low: null, close: null }));
    await page.route("**/api/v1/candles?*", (route) => route.fulfill({ json: { items: unpriced, next: null } }));
    await page.goto(`/pool/${trade.pool}`);
    await page.locator('[data-drawn="3"]').waitFor();
    assert.match(await page.locator(".legend").innerText(), /UTC +No price.*Volume\s[1-9]/);
  }));
