// One browser for all checks, the CLI to compare with, and ways to read the page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { it } from "node:test";
import { launch } from "../chromium.mjs";

export const setup = JSON.parse(process.env.HOTFRAME_CHECKS);
export const browser = await launch(setup.chromium);
const PATIENCE_MS = 60_000;
const context = await browser.newContext({ viewport: { width: 1400, height: 900 } });
context.setDefaultTimeout(PATIENCE_MS);

export function hotframe(...words) {
  const source = words.includes("-i") ? [] : ["--server", setup.server];
  return execFileSync(setup.hotframe, [...words, ...source].map(String), { stdio: "pipe" });
}

export const cli = (...words) => JSON.parse(hotframe(...words, "--json"));

/** Besides its own assertions, the page must not throw, break its policy or ask another server. */
export function check(name, body) {
  it(name, async () => {
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on("console", (message) => {
      if (/Content Security Policy|Trusted/.test(message.text())) {
        faults.push(message.text());
      }
    });
    page.on("request", (request) => {
      if (!/^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url())) {
        faults.push(request.url());
      }
    });
    try {
      await body(page);
      assert.deepEqual(faults, []);
    } finally {
      await page.close();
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
    const titles = [...element.querySelectorAll("th")].map((cell) => cell.textContent);
    return [...element.querySelectorAll("tr[aria-rowindex]")].map((row) =>
      Object.fromEntries([...row.cells].map((cell, at) => [titles[at], cell.textContent])),
    );
  });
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
