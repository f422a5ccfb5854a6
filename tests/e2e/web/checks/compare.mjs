import assert from "node:assert/strict";
import {
  assertSeconds,
  check,
  checkOnce,
  cli,
  colourAtCursor,
  eventually,
  graph,
} from "./support.mjs";
import { deferred, open, rowsOf, setup, stateOf, table, themeColour, walk } from "./support.mjs";

async function assertChanges(page, base, changed) {
  const diff = cli("diff", base, changed, "--service", "shop", "--noise", "-n", 0);
  await eventually(async () => {
    const findings = page.getByRole("region", { name: "Findings" }).locator(".warning");
    assert.deepEqual(
      await findings.allTextContents(),
      diff.headlines.map(({ text }) => text),
    );
    const shown = await rowsOf(page, "Changes");
    assert.equal(shown.length, diff.rows.length);
    for (const expected of diff.rows) {
      const row = shown.find(({ Function }) => Function === expected.name);
      assert.equal(row.Verdict, expected.verdict);
      assertSeconds(row.Base, expected.base_seconds);
      assertSeconds(row.New, expected.new_seconds);
      assertSeconds(row.Change, Math.abs(expected.change_seconds));
    }
  });
  return diff;
}

export function compareChecks() {
  check("two label values compare as in the CLI, with noise in grey", async (page) => {
    await open(page, { view: "compare" });
    await page.getByRole("button", { name: "version: 1 against 2" }).click();
    const diff = await assertChanges(page, "version=1", "version=2");
    assert.match(diff.headlines[0].text, /^The time per request is up/);
    assert.match(await page.locator("footer").innerText(), /machine speed [\d.]+ against [\d.]+/);
    const [first] = await rowsOf(page, "Changes");
    assert.deepEqual([first.Function, first.Verdict], ["Shop\\Cart::tax", "slower"]);
    const greyed = await page.locator("tr.muted[aria-rowindex]").count();
    assert.equal(greyed, diff.rows.filter(({ verdict }) => verdict === "noise").length);

    const tax = await walk(page, "Differential", "ArrowDown", "ArrowDown", "ArrowDown");
    assert.equal(tax.name, "Shop\\Cart::tax");
    assertSeconds(tax.Base, diff.rows[0].base_seconds);
    assertSeconds(tax.New, diff.rows[0].new_seconds);
    assert.equal(await colourAtCursor(page), await themeColour(page, "slower"));
  });

  check("a side compared with itself is all grey", async (page) => {
    await open(page, { view: "compare", "base-label": "version=2", "new-label": "version=2" });
    await walk(page, "Differential", "ArrowDown");
    assert.equal(await colourAtCursor(page), await themeColour(page, "noise"));
  });

  checkOnce("a change that no function explains is told as the CLI tells it", async (page) => {
    const compare = async (machine, ...words) => {
      const sides = ["machine=usual", `machine=${machine}`];
      const state = { view: "compare", "base-label": sides[0], "new-label": sides[1] };
      await open(page, { ...state, service: "fleet" }, setup.history.url);
      const diff = cli("diff", ...sides, "--server", setup.history.server);
      assert.equal(diff.change_count, 0);
      const findings = page.getByRole("region", { name: "Findings" });
      for (const text of [...diff.headlines.map((headline) => headline.text), ...words]) {
        await findings.getByText(text).waitFor();
      }
      await page.getByText("No single function stands out").waitFor();
    };
    await compare("hot", "The time per request is up: +41.0%");
    await page.getByLabel("Overall change").getByText("+41.0%").waitFor();
    await compare("crowded", "waits more for a core", "left out of the changes (Wall counts it)");
    const time = page.getByRole("group", { name: "Time" });
    assert.equal(await time.getByRole("button", { pressed: true }).textContent(), "CPU + blocked");
    await time.getByRole("button", { name: "Wall" }).click();
    await page.getByLabel("Overall change").getByText("+160.0%").waitFor();
  });

  checkOnce(
    "the newest release is offered against the one before, and the sides swap",
    async (page) => {
      const verdict = (text) => table(page, "Changes").getByText(text, { exact: true }).waitFor();
      await open(page, { view: "compare", service: "deployed" }, setup.history.url);
      await page
        .getByRole("button", { name: "Previous release against newest: f00d → beef" })
        .click();
      await verdict("slower");
      const { promise: held, resolve: hold } = deferred();
      await page.route(/flame-diff/, hold);
      await page.getByRole("button", { name: "Swap" }).click();
      // The old headline would now say the opposite.
      await page.getByRole("region", { name: "Findings" }).waitFor({ state: "detached" });
      await (await held).continue();
      await verdict("faster");
      assert.equal(stateOf(page).get("base-label"), "release=beef");
    },
  );

  check("two ranges compare as in the CLI", async (page) => {
    await open(page, { view: "compare" });
    for (const [side, keys] of [
      ["Base", ["Home", "Shift+ArrowRight", "Shift+ArrowRight"]],
      ["New", ["Home", "ArrowRight", "ArrowRight", "Shift+End"]],
    ]) {
      for (const key of [...keys, "Enter"]) {
        await graph(page, `The range of ${side}`).press(key);
      }
    }
    await page.waitForURL(/new-until/);
    const range = (side) => ["since", "until"].map((end) => stateOf(page).get(`${side}-${end}`));
    await assertChanges(page, range("base").join(".."), range("new").join(".."));
  });
}
