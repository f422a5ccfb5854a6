// What all views share: downloads, themes, and the empty, loading and error states.
import assert from "node:assert/strict";
import {
  check,
  checkOnce,
  cli,
  download,
  eventually,
  hotframe,
  open,
  saved,
  setTheme,
} from "./support.mjs";
import { deferred, setup, stat, table, themeColour } from "./support.mjs";

// How people without one kind of cone see linear RGB, from Machado, Oliveira and Fernandes (2009).
const VISIONS = {
  typical: [1, 0, 0, 0, 1, 0, 0, 0, 1],
  protanopia: [0.152, 1.053, -0.205, 0.115, 0.786, 0.099, -0.004, -0.048, 1.052],
  deuteranopia: [0.367, 0.861, -0.228, 0.28, 0.673, 0.047, -0.012, 0.043, 0.969],
  tritanopia: [1.256, -0.077, -0.179, -0.078, 0.931, 0.148, 0.005, 0.691, 0.304],
};
const RGB_TO_XYZ = [0.434, 0.376, 0.19, 0.213, 0.715, 0.072, 0.018, 0.109, 0.873];
const times = (matrix, [a, b, c]) =>
  [0, 3, 6].map((at) => Math.max(0, matrix[at] * a + matrix[at + 1] * b + matrix[at + 2] * c));

function cielab(hex, vision) {
  const linear = [1, 3, 5].map((at) => (parseInt(hex.slice(at, at + 2), 16) / 255) ** 2.2);
  const [x, y, z] = times(RGB_TO_XYZ, times(vision, linear)).map(Math.cbrt);
  return [116 * y - 16, 500 * (x - y), 200 * (y - z)];
}

async function assertApart(page, names) {
  const colours = await Promise.all(names.map((name) => themeColour(page, name)));
  for (const [kind, vision] of Object.entries(VISIONS)) {
    const seen = colours.map((colour) => cielab(colour, vision));
    seen.forEach((a, i) =>
      seen.slice(0, i).forEach((b, j) => {
        const distance = Math.hypot(...a.map((part, at) => part - b[at]));
        assert.ok(distance > 15, `${names[i]} and ${names[j]} are ${distance} apart in ${kind}`);
      }),
    );
  }
}

export function frameChecks() {
  check("a view downloads what export writes", async (page) => {
    const exported = (...words) => hotframe("export", "--format", "folded", ...words);
    await open(page, { view: "flame", route: "/cart" });
    const cart = ["--service", "shop", "--route", "/cart"];
    assert.deepEqual(await download(page, "Folded", "The chosen samples"), exported(...cart));
    for (const format of ["pprof", "speedscope", "Firefox", "Callgrind", "SVG"]) {
      const file = await download(page, format, "The chosen samples");
      assert.ok(format === "pprof" ? file[0] === 0x1f : file.includes("Cart::tax"), format);
    }
    await open(page, { view: "compare", route: "/cart", "new-label": "version=2" });
    assert.deepEqual(
      await download(page, "Folded", "New"),
      exported(...cart, "--label", "version=2"),
    );
    const [{ id }] = cli("requests", ...cart).rows;
    await open(page, { view: "routes", request: id });
    assert.deepEqual(await download(page, "Folded", "This request"), exported("--request", id));
  });

  checkOnce("a double click saves one file", async (page) => {
    await open(page, { view: "flame" });
    await page.getByRole("button", { name: "Download" }).click();
    // The menu stays open until both clicks are over.
    const { promise: clicked, resolve } = deferred();
    await page.route(/\/download\?/, (route) => clicked.then(() => route.continue()));
    await page.evaluate(() => {
      const { fetch } = window;
      window.downloads = 0;
      window.fetch = (url, options) => {
        window.downloads += url.includes("/download?");
        return fetch(url, options);
      };
    });
    await saved(page, () => page.getByRole("button", { name: "Folded" }).dblclick().then(resolve));
    assert.equal(await page.evaluate(() => window.downloads), 1);
  });

  checkOnce("both themes reach the canvas, with colours that all can tell apart", async (page) => {
    await open(page, { view: "flame" });
    const surfaces = new Set();
    for (const colorScheme of ["dark", "light"]) {
      // Playwright cannot set the system's scheme over WebDriver BiDi.
      if (setup.browser === "chromium") {
        await page.emulateMedia({ colorScheme });
        await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
      }
      await setTheme(page, colorScheme);
      await eventually(async () => {
        const red = await page
          .locator("canvas")
          .evaluate(
            (canvas) => canvas.getContext("2d").getImageData(0, canvas.height - 1, 1, 1).data[0],
          );
        assert.equal(red, parseInt((await themeColour(page, "surface")).slice(1, 3), 16));
        surfaces.add(red);
      });
      await assertApart(page, ["application", "vendor", "internal", "jit", "native"]);
      await assertApart(page, ["application-tint", "vendor-tint", "internal", "jit", "native"]);
      await assertApart(page, ["cpu", "runnable", "blocked", "lost"]);
      await assertApart(page, ["slower", "faster", "noise"]);
    }
    assert.equal(surfaces.size, 2);
    await page.getByRole("button", { name: "Light or dark" }).click();
    await page.reload();
    await page.locator("html[data-theme=dark]").waitFor();
  });

  check("empty, wrong, slow and failed questions each say what to do", async (page) => {
    await open(page, { service: "shpo" });
    await page.getByText(/No samples have the service "shpo".*"shop"/).waitFor();
    await page.getByRole("button", { name: "Clear the filters" }).click();
    await stat(page, "Sampled").waitFor();

    await open(page, { view: "flame", focus: "(" });
    await page
      .getByRole("alert")
      .getByText(/^Focus: /)
      .waitFor();
    await open(page, { view: "routes", request: "none" });
    await page.getByRole("alert").getByText("no request is known").waitFor();

    const { promise: held, resolve: hold } = deferred();
    await page.route(/api\/v1\/flame/, hold);
    await open(page, { view: "flame" });
    await page.getByText("Loading…").waitFor();
    await (await held).abort();
    await page.unrouteAll();
    await page.getByText("The server does not answer").waitFor();
    await page.getByRole("button", { name: "Try again" }).click();
    await table(page, "Functions").waitFor();
  });
}
