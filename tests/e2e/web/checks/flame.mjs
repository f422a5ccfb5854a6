import assert from "node:assert/strict";
import {
  assertSeconds,
  assertShare,
  check,
  checkOnce,
  cli,
  colourAtCursor,
  eventually,
} from "./support.mjs";
import { graph, open, rowsOf, setup, stateOf, table, themeColour, walk } from "./support.mjs";
import { toView, zoomedTo } from "./support.mjs";

const SHOP = ["--service", "shop"];

async function assertTable(page, top) {
  await eventually(async () => {
    const rows = await rowsOf(page, "Functions");
    assert.equal(rows.length, top.rows.length);
    for (const { name, self_seconds, total_seconds } of top.rows) {
      const row = rows.find((shown) => shown.Function === name);
      assertSeconds(row.Self, self_seconds);
      assertSeconds(row.Total, total_seconds);
      assertShare(row.Total, total_seconds, top.total_seconds);
    }
  });
}

function assertCalls(page, { callers, callees, total_seconds: whole }) {
  return eventually(async () => {
    for (const [name, expected] of Object.entries({ Callers: callers, Callees: callees })) {
      const rows = await rowsOf(page, name);
      assert.deepEqual(
        rows.map((row) => row.Function),
        expected.map((row) => row.name),
      );
      expected.forEach(({ total_seconds: seconds }, at) => {
        assertSeconds(rows[at].Total, seconds);
        assertShare(rows[at].Total, seconds, whole);
      });
    }
  });
}

export function flameChecks() {
  check("the table of functions is the CLI's top, and sorts", async (page) => {
    await open(page, { view: "flame" });
    await assertTable(page, cli("top", ...SHOP, "-n", 0));
    await table(page, "Functions").getByRole("button", { name: "Total" }).click();
    await eventually(async () =>
      assert.equal((await rowsOf(page, "Functions"))[0].Function, "index.php"),
    );
    await table(page, "Functions").getByRole("button", { name: "Total" }).click();
    await page.reload();
    await eventually(async () =>
      assert.equal((await rowsOf(page, "Functions")).at(-1).Function, "index.php"),
    );
  });

  checkOnce(
    "a click zooms and chooses the function, and the URL brings that back",
    async (page) => {
      await open(page, { view: "flame", route: "/cart" });
      await zoomedTo(page, "all");
      await graph(page, "Flame graph").click({ position: { x: 20, y: 2.5 * 19 } });
      await zoomedTo(page, "Shop\\Cart::total");
      assert.match(await page.locator("tr[aria-selected=true]").textContent(), /Cart::total/);
      await page.reload();
      await zoomedTo(page, "Shop\\Cart::total");
      await page.goBack();
      await zoomedTo(page, "all");
    },
  );

  check("the keyboard walks the boxes, which have the times of the CLI's tree", async (page) => {
    await open(page, { view: "flame", route: "/cart" });
    await zoomedTo(page, "all");
    const { rows } = cli("tree", ...SHOP, "--route", "/cart");
    for (const row of rows.slice(0, 3)) {
      const box = await walk(page, "Flame graph", "ArrowDown");
      assert.equal(box.name, row.name);
      assertSeconds(box["This box"], row.total_seconds);
    }
    await page.keyboard.press("Enter");
    await zoomedTo(page, rows[2].name);
    await page.keyboard.press("Escape");
    await zoomedTo(page, "all");
  });

  check("a search gives the share that --focus keeps, with recursion once", async (page) => {
    await open(page, { view: "flame" });
    await zoomedTo(page, "all");
    await page.keyboard.press("/");
    for (const [typed, focus] of [
      ["shop\\SEARCH", "search"],
      ["/tax|usleep/", "tax|usleep"],
    ]) {
      await page.getByRole("searchbox").fill(typed);
      const [kept, all] = [cli("top", ...SHOP, "--focus", focus), cli("top", ...SHOP)];
      await eventually(async () =>
        assertShare(
          await page.locator("output").textContent(),
          kept.total_seconds,
          all.total_seconds,
        ),
      );
    }
    assert.equal((await rowsOf(page, "Functions")).length, 2);
    await page.getByRole("searchbox").fill("/(/");
    await page.locator("input[aria-invalid=true]").waitFor();
  });

  checkOnce("a search fades neither its matches nor their callers", async (page) => {
    const colours = async (state, ...keys) => {
      const found = {};
      await open(page, { view: "flame", service: "", ...state }, setup.urls.folded);
      await page.reload();
      await zoomedTo(page, "all");
      for (const key of keys) {
        const { name } = await walk(page, "Flame graph", key);
        found[name] = await colourAtCursor(page);
      }
      return found;
    };
    const [down, right] = ["ArrowDown", "ArrowRight"];
    const topDown = await colours({ search: "lex" }, down, down, right);
    const plain = await colours({}, down);
    assert.deepEqual([topDown.main, topDown.parse], [plain.main, plain.main]);
    assert.notEqual(topDown.print, plain.main);
    const inverted = await colours({ search: "parse", graph: "inverted" }, down, down, down);
    assert.deepEqual([inverted.parse, inverted.main], [plain.main, plain.main]);
    assert.notEqual(inverted.lex, plain.main);
  });

  check("boxes take the colour of their package, and own code folds the others", async (page) => {
    await open(page, { view: "flame", route: "/cart", focus: "Hasher", ignore: "ship" });
    await page.getByRole("button", { name: "Package" }).click();
    const keys = page.locator("footer .key");
    await eventually(async () =>
      assert.deepEqual(await keys.allTextContents(), ["application", "acme/hash", "No package"]),
    );
    for (const [name, colour] of [
      ["index.php", "package-1"],
      ["Shop\\Cart::total", "package-1"],
      ["Acme\\Hasher::spin", "package-2"],
      ["md5", "other"],
    ]) {
      assert.equal((await walk(page, "Flame graph", "ArrowDown")).name, name);
      assert.equal(await colourAtCursor(page), await themeColour(page, colour));
    }
    await open(page, { view: "flame" });
    await page.getByLabel("Own code only").check();
    await assertTable(page, cli("top", ...SHOP, "--own", "-n", 0));
  });

  check("a function without lines leads to the line that calls it", async (page) => {
    await open(page, { view: "flame" });
    await table(page, "Functions").getByText("md5").click();
    await page.getByRole("link", { name: "Calling lines" }).click();
    await table(page, "Calling lines").getByRole("link", { name: "Hasher.php:11" }).click();
    await page.locator("tr[aria-current=true]").getByText("md5($text);").waitFor();
  });

  check("the inverted graph begins with self times and climbs to the callers", async (page) => {
    await open(page, { view: "flame", graph: "inverted" });
    await zoomedTo(page, "all");
    const [hottest] = cli("top", ...SHOP).rows;
    const leaf = await walk(page, "Flame graph", "ArrowDown");
    assert.equal(leaf.name, hottest.name);
    assertSeconds(leaf["This box"], hottest.self_seconds);
    assert.equal(await colourAtCursor(page), await themeColour(page, "internal"));
    const [caller] = cli("callers", hottest.name, ...SHOP).callers;
    const above = await walk(page, "Flame graph", "ArrowDown");
    assert.equal(above.name, caller.name);
    assertSeconds(above["This box"], caller.total_seconds);
    assert.match(await page.locator(".legend").textContent(), /^ApplicationVendorInternal/);
  });

  check("callers and callees are the CLI's", async (page) => {
    await open(page, { view: "flame" });
    await table(page, "Functions").getByText("Hasher::spin").click();
    await page.getByRole("link", { name: "Callers and callees" }).click();
    const answer = cli("callers", "Hasher::spin", ...SHOP);
    assert.equal(answer.callers.length, 2);
    await assertCalls(page, answer);
    await table(page, "Callers").getByText("Cart::total").click();
    await assertCalls(page, cli("callers", "Cart::total", ...SHOP));
    await open(page, { view: "flame", graph: "callers", function: "md5" });
    await assertCalls(page, cli("callers", "md5", ...SHOP));
  });

  checkOnce("a function that is entered again keeps all its callers", async (page) => {
    const state = { view: "flame", graph: "callers", function: "walk", service: "" };
    await open(page, state, setup.urls.recursive);
    const totals = async (name) =>
      (await rowsOf(page, name)).map((row) => [row.Function, row.Total.split(" ").at(-1)]);
    await eventually(async () => {
      assert.deepEqual(await totals("Callers"), [
        ["main", "100.0%"],
        ["visit", "80.0%"],
      ]);
      assert.deepEqual(await totals("Callees"), [
        ["visit", "80.0%"],
        ["emit", "60.0%"],
      ]);
    });
    await page.getByText("Shares are of the total of walk").first().waitFor();
    assert.deepEqual(
      (await rowsOf(page, "Callers")).map((row) => [row.Function, parseInt(row.Total)]),
      cli("callers", "walk", "-i", setup.recursive).callers.map((row) => [
        row.name,
        row.total_count,
      ]),
    );
  });

  check("another measure is shown in its own unit, and routes stay in time", async (page) => {
    const state = { service: "", measure: "copied", function: "work" };
    const shows = (name, column, text) =>
      eventually(async () => assert.equal((await rowsOf(page, name))[0][column], text));
    await open(page, { service: "", view: "flame" });
    await page.getByRole("button", { name: "Measure Time" }).click();
    await page.getByRole("button", { name: "copied" }).click();
    await shows("Functions", "Self", "4.00MB 100.0%");
    await open(page, { ...state, view: "routes" });
    await table(page, "Routes").getByText("/search").waitFor();
    await open(page, { ...state, view: "flame", graph: "callers", measure: "retries" });
    await table(page, "Functions").getByText("work").click();
    await shows("Callers", "Total", "14 100.0%");
    await table(page, "Callers").getByRole("columnheader", { name: "retries" }).waitFor();
    await page.getByText("Total 14 retries").waitFor();
    const sides = { "base-label": "version=1", "new-label": "version=2" };
    await open(page, { ...state, view: "compare", per: "total", ...sides });
    await shows("Changes", "Change", "+2.00MB");
  });

  check("lines have the CLI's times beside their source", async (page) => {
    await open(page, { view: "lines" });
    await table(page, "Functions").getByText("Cart::total").click();
    await page.getByRole("heading", { name: "Cart::total" }).waitFor();
    const lines = page.getByRole("table", { name: "Lines" });
    for (const row of cli("lines", "Cart::total", ...SHOP).rows) {
      const cell = page.getByRole("cell", { name: String(row.line), exact: true });
      const cells = await lines
        .getByRole("row")
        .filter({ has: cell })
        .getByRole("cell")
        .allTextContents();
      assertSeconds(cells[0], row.self_seconds);
      assertSeconds(cells[1], row.total_seconds);
    }
    await lines.getByText("$this->tax();").waitFor();
    await lines.getByRole("link", { name: "Cart::tax" }).click();
    await lines.getByText("usleep($this->version").waitFor();
    assert.equal(stateOf(page).get("file"), "src/Cart.php");
  });

  checkOnce("a recording and another tool's file are shown without a daemon", async (page) => {
    await open(page, { view: "flame", service: "" }, setup.urls.recording);
    await assertTable(page, cli("top", "-i", setup.recording, "-n", 0));
    await page.getByRole("button", { name: "Whole file" }).waitFor();
    await toView(page, "Live");
    await page.getByText("A file has no live processes").waitFor();

    await open(page, { service: "" }, setup.urls.pprof);
    await page.getByText("Blocked").and(page.locator(".stats *")).first().waitFor();
    assert.equal(await graph(page, "Time by state").count(), 0);

    await open(page, { view: "flame", service: "" }, setup.urls.folded);
    await zoomedTo(page, "all");
    const [lex] = await rowsOf(page, "Functions");
    assert.deepEqual(lex, { Function: "lex", Self: "50 50.0%", Total: "50 50.0%" });
    await toView(page, "Lines");
    await page.getByText("This profile has no lines").waitFor();
  });
}
