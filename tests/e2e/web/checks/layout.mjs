// Nothing that one came to read is cut off, at any width.
import assert from "node:assert/strict";
import { check, eventually, open, setup, table } from "./support.mjs";

/** The texts of the elements that do not fit their own box, or that are not all on the screen. */
function cutOff(elements, mustBeInView = true) {
  return elements.evaluateAll((all, isWanted) => {
    if (all.length === 0) {
      throw new Error("there is nothing to look at");
    }
    const isCut = (element) => {
      const edge = element.closest(".table, .pane, .sides").getBoundingClientRect().right;
      const isOutside = element.getBoundingClientRect().right > Math.min(edge, innerWidth) + 1;
      return element.scrollWidth > element.clientWidth + 1 || (isWanted && isOutside);
    };
    return all.filter(isCut).map((element) => element.textContent);
  }, mustBeInView);
}

const assertWhole = (...what) =>
  eventually(async () => assert.deepEqual(await cutOff(...what), []));

export function layoutChecks() {
  check("routes and figures are whole on a laptop and on a phone", async (page) => {
    await open(page, { view: "routes", service: "" }, setup.history.url);
    for (const width of [960, 390]) {
      await page.setViewportSize({ width, height: 800 });
      for (const name of ["Routes", "Requests"]) {
        await assertWhole(table(page, name).locator("td:first-child"));
        await assertWhole(table(page, name).locator("td.number"), width > 390);
      }
    }
    await page.locator(".filters").getByRole("button", { name: "Host" }).click();
    await page.getByRole("option").waitFor();
    const fits = ({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth;
    assert.ok(await page.locator("html").evaluate(fits));
  });

  check("a phone shows all controls of both sides of a comparison", async (page) => {
    await page.setViewportSize({ width: 390, height: 800 });
    const sides = { "base-label": "release=f00d", "new-label": "release=beef" };
    await open(page, { view: "compare", service: "deployed", ...sides }, setup.history.url);
    await page.getByRole("button", { name: "Swap" }).waitFor();
    await assertWhole(page.locator(".sides .caption > *"));
  });

  check("the Total percentage and the overall change are whole", async (page) => {
    const sides = { "base-label": "version=1", "new-label": "version=2" };
    for (const width of [1280, 960]) {
      await page.setViewportSize({ width, height: 800 });
      await open(page, { view: "flame" });
      await assertWhole(table(page, "Functions").locator("td.number"));
      await open(page, { view: "compare", zoom: "any", ...sides });
      await assertWhole(page.locator("output"));
      await assertWhole(table(page, "Changes").locator("td.number"));
    }
  });
}
