// Trees that the server has cut. test_page.py has the stacks.
import assert from "node:assert/strict";
import { check, colourAtCursor, eventually, open, rowsOf, setup } from "./support.mjs";
import { stateOf, themeColour, walk, zoomedTo } from "./support.mjs";

const [DOWN, RIGHT] = ["ArrowDown", "ArrowRight"];
const step = (page, ...keys) => walk(page, "Flame graph", ...keys);
const asking = (name) => (url) => url.pathname.endsWith("/flame") && url.searchParams.has(name);
const loaded = (page) => page.getByText("Loading small calls").waitFor({ state: "detached" });
const refuse = (route) => route.fulfill({ status: 503, json: { error: "too busy" } });

const edited = (edit) => async (route) => {
  const json = await (await route.fetch()).json();
  edit(json);
  await route.fulfill({ json });
};

async function openLarge(page, state = {}) {
  await open(page, { view: "flame", service: "", ...state }, setup.urls.large);
  await zoomedTo(page, "all");
}

async function zoomIn(page, name, ...keys) {
  await step(page, ...keys);
  await page.keyboard.press("Enter");
  await zoomedTo(page, name);
  await loaded(page);
  await page.evaluate(() => document.activeElement.blur());
}

const zoomToMid = (page) => zoomIn(page, "mid", DOWN, DOWN, RIGHT);

export function cutChecks() {
  check("a zoom fetches the calls that were cut, and so does a link", async (page) => {
    await openLarge(page);
    await zoomToMid(page);
    await zoomIn(page, "rare", DOWN, RIGHT);
    await zoomIn(page, "tiny", DOWN, RIGHT);
    const zoom = stateOf(page).get("zoom");
    await page.reload();
    await zoomedTo(page, "tiny");
    assert.equal(stateOf(page).get("zoom"), zoom);
    const speck = await step(page, DOWN);
    assert.deepEqual([speck.name, speck["This box"]], ["speck", "20 samples"]);
  });

  check("a failed fetch keeps the cut graph, and can be repeated", async (page) => {
    await page.route(asking("under"), refuse, { times: 1 });
    await openLarge(page);
    await zoomToMid(page);
    assert.match(await page.getByRole("alert").textContent(), /could not be loaded. Too busy/);
    assert.equal((await step(page, DOWN, RIGHT)).name, "[small calls]");
    await page.getByRole("button", { name: "Try again" }).click();
    await loaded(page);
    assert.equal((await step(page, DOWN, RIGHT)).name, "rare");
  });

  check("samples that arrive between two answers renew the table too", async (page) => {
    const earlier = edited((flame) => (flame.quantum /= 2));
    await page.route(/\/flame\?/, earlier, { times: 1 });
    await openLarge(page, { search: "speck" });
    const self = async () => (await rowsOf(page, "Functions"))[0].Self;
    await eventually(async () => assert.equal(await self(), "10 0.0%"));
    await zoomToMid(page);
    await eventually(async () => assert.equal(await self(), "20 0.0%"));
    assert.equal((await step(page, DOWN, RIGHT)).name, "rare");
  });

  check("the calls of a caller's namesake are not grafted in", async (page) => {
    await page.route(
      asking("under"),
      edited((flame) => (flame.calls.self[0] += 500_000)),
    );
    await openLarge(page);
    await zoomToMid(page);
    assert.equal((await step(page, DOWN, RIGHT)).name, "rare");
    assert.equal((await step(page, "ArrowUp"))["Function, total"], (await step(page))["This box"]);
  });

  check("a search of a cut tree is exact, or says that it is not", async (page) => {
    await openLarge(page);
    for (const [typed, shown] of [
      ["tiny", "0.0% matched, 20 samples"],
      ["/tiny|speck/", "At least 0.0% matched, 20 samples"],
      ["small calls", "0.0% matched, 0 samples"],
    ]) {
      await page.getByRole("searchbox").fill(typed);
      await eventually(async () => assert.equal(await page.locator("output").textContent(), shown));
    }
  });

  check("a cut tree, inverted, has exact self times and can load all callers", async (page) => {
    await page.route(asking("limit"), refuse, { times: 1 });
    await openLarge(page, { graph: "inverted" });
    await zoomIn(page, "leaf", DOWN, RIGHT);
    const caller = await step(page, DOWN, RIGHT);
    assert.equal(caller.name, "mid");
    assert.ok(caller["This box, at least"]);
    const loadAll = page.getByRole("button", { name: "Load all calls" });
    await loadAll.click();
    await page.getByRole("alert").getByText("Too busy").waitFor();
    await loadAll.click();
    await loadAll.waitFor({ state: "detached" });
    const rare = await step(page, DOWN, RIGHT);
    assert.equal(rare.name, "rare");
    assert.ok(rare["This box"]);
  });

  check("a function that has only small calls is in the inverted graph", async (page) => {
    // Without `big`, the chains are wide enough to draw.
    const shrink = edited(({ functions, calls }) => {
      for (const name of ["big", "leaf"]) {
        const at = functions.name.indexOf(name);
        functions.self[at] = calls.self[calls.function.indexOf(at)] = 0;
      }
    });
    await page.route(/\/flame\?/, shrink);
    await openLarge(page, { graph: "inverted" });
    const first = await step(page, DOWN);
    assert.deepEqual([first.name, first["This box"]], ["link99", first["Function, self"]]);
  });

  check("a call that is cut on one side only does not look new", async (page) => {
    const cutTax = edited(({ base_flame: flame }) => {
      const { functions, calls } = flame;
      const tax = calls.function.indexOf(functions.name.indexOf("Shop\\Cart::tax"));
      const small = {
        name: "[small calls]",
        file: "",
        line: 0,
        category: "other",
        package: "",
        self: 0,
        total: 0,
      };
      Object.entries(small).forEach(([column, value]) => functions[column].push(value));
      calls.function[tax] = functions.name.length - 1;
      while (calls.depth[tax + 1] > calls.depth[tax]) {
        const [, , self] = [calls.depth, calls.function, calls.self].map(
          (column) => column.splice(tax + 1, 1)[0],
        );
        calls.self[tax] += self;
      }
      // Enough to hide all that the other side has.
      calls.self[tax] *= 200;
      Object.assign(flame, { cut: true, missing_at_most: calls.self[tax], jit_calls: [] });
    });
    await page.route(/\/flame-diff\?/, cutTax);
    await open(page, { view: "compare", "base-label": "version=1", "new-label": "version=2" });
    const small = await walk(page, "Differential", DOWN, DOWN, DOWN);
    assert.deepEqual([small.name, small.Change], ["[small calls]", "not known"]);
    assert.equal(await colourAtCursor(page), await themeColour(page, "noise"));
    const tax = await walk(page, "Differential", RIGHT);
    assert.deepEqual([tax.name, tax.Change], ["Shop\\Cart::tax", "not known"]);
    assert.match(tax.Base, /^at most /);
    assert.equal(await colourAtCursor(page), await themeColour(page, "noise"));
  });
}
