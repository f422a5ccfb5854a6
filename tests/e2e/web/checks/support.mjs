// One browser for all checks, the CLI to compare with, and ways to read the page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { it } from "node:test";
import { launch } from "../browsers.mjs";

export const setup = JSON.parse(process.env.HOTFRAME_CHECKS);
export const browser = await launch(setup.browser, setup.executable, setup.downloads);
const PATIENCE_MS = Number(process.env.PAGE_PATIENCE_MS ?? 60_000);
const VIEWPORT = { width: 1400, height: 900 };

export function hotframe(...words) {
  const source =
    words.includes("-i") || words.includes("--server") ? [] : ["--server", setup.server];
  return execFileSync(setup.hotframe, [...words, ...source].map(String), { stdio: "pipe" });
}

export const cli = (...words) => JSON.parse(hotframe(...words, "--json"));

async function openTab(options) {
  const context = await browser.newContext({ viewport: VIEWPORT, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("console", (message) => {
    if (/Content.Security.Policy|Trusted/.test(message.text())) {
      faults.push(message.text());
    }
  });
  page.on("request", (asked) => {
    if (!/^(blob:)?http:\/\/127\.0\.0\.1:|^file:|^data:/.test(asked.url())) {
      faults.push(asked.url());
    }
  });
  return { context, page, faults };
}

/** Opening a tab takes longer than most checks, so they take turns in one. */
let sharedTab = null;
/** Several processes may share a browser's checks, and take them in turn. */
let checksSoFar = 0;

async function leaveEmpty(page) {
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await page.evaluate(() => [localStorage, sessionStorage].forEach((kept) => kept.clear()));
  await page.goto("about:blank");
  if (page.viewportSize().width !== VIEWPORT.width) {
    await page.setViewportSize(VIEWPORT);
  }
}

/**
 * Besides its own assertions, the page must not throw, break its policy or ask another server. With
 * `own`, the options of a browser context, it has a context to itself, as a changed clock needs.
 */
export function check(name, body, { own } = {}) {
  const isWanted = new RegExp(process.env.PAGE_ONLY ?? "").test(name);
  if (!isWanted || checksSoFar++ % setup.parts !== setup.part) {
    return;
  }
  it(name, async () => {
    const tab = (!own && sharedTab) || (await openTab(own));
    sharedTab = own ? sharedTab : null;
    try {
      await body(tab.page);
      assert.deepEqual(tab.faults, []);
      if (!own) {
        await leaveEmpty(tab.page);
        sharedTab = tab;
      }
    } catch (error) {
      const text = await tab.page.evaluate(() => document.body.innerText).catch(String);
      console.log(`${tab.page.url()} read: ${text.replace(/\s+/g, " ").slice(0, 1000)}`);
      throw error;
    } finally {
      if (tab !== sharedTab) {
        await tab.context.close();
      }
    }
  });
}

/** The shop's samples no longer change, unlike those of the other services. */
export function open(page, state = {}, url = setup.urls.daemon) {
  return page.goto(`${url}#${new URLSearchParams({ service: "shop", ...state })}`);
}

export const stateOf = (page) => new URLSearchParams(new URL(page.url()).hash.slice(1));

/** Repeats the assertions until they hold. */
export async function eventually(assertions) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await assertions();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }
}

export const table = (page, name) => page.getByRole("grid", { name, exact: true });

/** The rows in view, each by its columns' titles. */
export function rowsOf(page, name) {
  return table(page, name).evaluate((element) => {
    const titles = [...element.querySelectorAll("th button")].map((cell) => cell.textContent);
    return [...element.querySelectorAll("tr[aria-rowindex]")].map((row) =>
      Object.fromEntries([...row.cells].map((cell, at) => [titles[at], cell.textContent])),
    );
  });
}

export const list = (page, name) => page.getByRole("list", { name, exact: true });

export function entriesOf(page, name) {
  return list(page, name).evaluate((element) =>
    [...element.children].map((item) => ({
      size: item.querySelector("b").textContent,
      title: item.querySelector("h3").textContent,
      details: item.querySelector(".details").innerText.replaceAll("\n", " "),
    })),
  );
}

export const stat = (page, title) =>
  page.locator(".stats > div", { has: page.getByText(title, { exact: true }) }).locator("b");

const UNITS = { µs: 1e-6, ms: 1e-3, s: 1, m: 60 };

/** That the text begins with these seconds, rounded at its last digit. */
export function assertSeconds(text, seconds) {
  const terms = [...text.split(" ")[0].matchAll(/(\d+(?:\.(\d+))?)(µs|ms|s|m)/g)];
  const shown = terms.reduce((sum, [, number, , unit]) => sum + number * UNITS[unit], 0);
  const [, , decimals = "", unit = "µs"] = terms.at(-1) ?? [];
  const slack = 0.5001 * 10 ** -decimals.length * UNITS[unit];
  assert.ok(Math.abs(shown - seconds) <= slack, `"${text}" is not ${seconds} s`);
}

export function assertShare(text, part, whole) {
  const shown = Number(/([\d.]+)%/.exec(text)[1]);
  assert.ok(Math.abs(shown - (100 * part) / whole) <= 0.0501, `"${text}" is not ${part / whole}`);
}

export const graph = (page, name) =>
  page.getByRole("application", { name: new RegExp(`^${name}`) });

export const zoomedTo = (page, name) =>
  page.waitForFunction((label) => document.querySelector("canvas")?.dataset.zoomed === label, name);

/** Presses keys in a graph, and reads the tip of the box that they lead to. */
export async function walk(page, name, ...keys) {
  await graph(page, name).focus();
  for (const key of keys) {
    await page.keyboard.press(key);
  }
  return page.getByRole("tooltip").evaluate((tip) => ({
    name: tip.querySelector("h3").textContent,
    ...Object.fromEntries(
      [...tip.querySelectorAll("tr")].map(({ cells }) => [
        cells[0].textContent,
        cells[1].textContent,
      ]),
    ),
  }));
}

/** As #rrggbb, the canvas's colour in the top left corner of the box that has the keyboard. */
export function colourAtCursor(page) {
  return page.locator(".flame-cursor").evaluate((cursor) => {
    const canvas = cursor.parentElement.querySelector("canvas");
    const [x, y] = [cursor.offsetLeft + 3, cursor.offsetTop + 3];
    const channels = [...canvas.getContext("2d").getImageData(x, y, 1, 1).data].slice(0, 3);
    return `#${channels.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
  });
}

export const themeColour = (page, name) =>
  page.evaluate((key) => getComputedStyle(document.body).getPropertyValue(key), `--${name}`);

export async function pick(page, picker, value) {
  await picker.click();
  await page.getByRole("option", { name: value, exact: true }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

export async function setTheme(page, theme) {
  if ((await page.locator("html").getAttribute("data-theme")) !== theme) {
    await page.getByRole("button", { name: "Light or dark" }).click();
  }
  await page.locator(`html[data-theme=${theme}]`).waitFor();
}

/** The file that the action saves. WebDriver BiDi gives Playwright no event for that of a blob. */
export async function saved(page, action) {
  const files = () => readdirSync(setup.downloads).map((name) => join(setup.downloads, name));
  files().forEach((file) => rmSync(file));
  await action();
  return eventually(() => {
    const [file, ...others] = files();
    assert.ok(file && others.length === 0 && !/\.(part|crdownload)$/.test(file), "no whole file");
    const bytes = readFileSync(file);
    assert.ok(bytes.length > 0);
    return bytes;
  });
}

export async function download(page, format, subject) {
  await page.getByRole("button", { name: "Download" }).click();
  const button = page.getByRole("group", { name: subject }).getByRole("button", { name: format });
  return saved(page, () => button.click());
}

/**
 * Serves the page at `url` under /profiler/, as a reverse proxy would, while `use` runs. `gate` gets
 * each path, and its request waits for what that returns.
 */
export async function behindProxy(url, use, gate = () => {}) {
  const proxy = createServer(async (asked, answer) => {
    const path = /^\/profiler\/(.*)/.exec(asked.url)?.[1];
    if (path === undefined) {
      return answer.writeHead(404).end();
    }
    await gate(path);
    const pass = (got) => got.pipe(answer.writeHead(got.statusCode, got.headers));
    request(url + path, { headers: asked.headers }, pass)
      .on("error", () => answer.destroy())
      .end();
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  try {
    await use(`http://127.0.0.1:${proxy.address().port}/profiler/`);
  } finally {
    proxy.close();
    proxy.closeAllConnections();
  }
}

/** For a check that would be the same with any store. It runs with one. */
export const checkOnce = setup.isDefaultStore ? check : () => {};

export function deferred() {
  let resolve;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}

export const toView = (page, name) =>
  page.getByRole("navigation").getByRole("link", { name }).click();
