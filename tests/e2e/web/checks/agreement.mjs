// Figures that must agree: between views, with their downloads, and with the source beside them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { utimesSync, writeFileSync } from "node:fs";
import {
  assertSeconds,
  check,
  checkOnce,
  cli,
  download,
  eventually,
  open,
  rowsOf,
} from "./support.mjs";
import { setup, stateOf, table, toView } from "./support.mjs";

const secondsIn = (folded) =>
  [...String(folded).matchAll(/ (\d+)$/gm)].reduce((sum, [, micros]) => sum + micros / 1e6, 0);

const showsInFooter = (page, text) => page.locator("footer").getByText(text).waitFor();

async function addPattern(page, kind, pattern) {
  await page.locator(".filters").getByRole("button", { name: kind, exact: true }).click();
  await page.getByRole("dialog").getByRole("textbox").fill(pattern);
  await page.keyboard.press("Enter");
}

export function agreementChecks() {
  check(
    "all views and downloads keep one range until a refresh, which shows its age",
    async (page) => {
      const { service, command, env } = setup.slowRequest;
      const words = ["--service", service];
      const before = cli("top", ...words);
      await open(page, { view: "lines", service });
      await table(page, "Functions").waitFor();

      const [php, ...options] = command;
      execFileSync(php, options, { env: { ...process.env, ...env } });
      await eventually(() => assert.equal(cli("top", ...words).requests, before.requests + 1));
      await toView(page, "Routes");
      await table(page, "Requests").waitFor();
      assert.equal((await rowsOf(page, "Routes"))[0].Requests, String(before.requests));
      assert.equal((await rowsOf(page, "Requests")).length, before.requests);
      await toView(page, "Flame");
      await table(page, "Functions").waitFor();
      assertSeconds(await page.locator("footer > :last-child").textContent(), before.total_seconds);
      const file = await download(page, "Folded", "The chosen samples");
      assert.ok(Math.abs(secondsIn(file) - before.total_seconds - before.lost_seconds) < 1e-4);

      await page.evaluate(() => {
        const { now } = Date;
        Date.now = () => now() + 3_600_000;
      });
      const refresh = page.getByRole("button", { name: "Refresh" });
      await refresh.getByText(/^1h(\dm)? old$/).waitFor();
      // As if the seconds that a range leaves out had passed.
      await page.route(/\/range\?/, async (route) => {
        const json = await (await route.fetch()).json();
        await route.fulfill({ json: { ...json, until: Math.ceil(Date.now() / 1000) + 1 } });
      });
      await refresh.click();
      await showsInFooter(page, `of ${before.requests + 1} requests`);
      await refresh.getByText(/^\d+s old$/).waitFor();
    },
  );

  check("a download in Lines has the samples of the function that is shown", async (page) => {
    const assertBoth = async (state, ms) => {
      await open(page, { view: "lines", service: "twins", ...state });
      await showsInFooter(page, `${ms}ms in all`);
      const file = await download(page, "Folded", "Stacks with this function");
      assert.equal(Math.round(secondsIn(file) * 1000), ms);
    };
    await assertBoth({}, 584);
    await assertBoth({ function: "run", file: "b.php" }, 364);
    await assertBoth({ function: "run", file: "b.php", focus: "hash" }, 164);
    // Only the version that ran last.
    await assertBoth({ function: "moved", file: "a.php" }, 130);
  });

  check("every Ignore and every Focus holds, until it is cleared", async (page) => {
    await open(page, { view: "flame", service: "twins" });
    await addPattern(page, "Ignore", "moved");
    await showsInFooter(page, /^948ms in/);
    await table(page, "Functions").getByText("hash").click();
    await page.getByLabel("Chosen function").getByRole("link", { name: "Ignore" }).click();
    await showsInFooter(page, /^700ms in/);
    assert.deepEqual(stateOf(page).getAll("ignore"), ["moved", "^hash$"]);
    await page.getByRole("button", { name: "Clear Ignore" }).last().click();
    await addPattern(page, "Focus", "b.php");
    await showsInFooter(page, /^364ms in/);
    await addPattern(page, "Focus", "App\\shared");
    await showsInFooter(page, /^164ms in/);
    await page.getByRole("button", { name: "Clear Focus" }).first().click();
    await showsInFooter(page, /^248ms in/);
  });

  checkOnce(
    "a file that is recorded again is read again, and newer source is pointed out",
    async (page) => {
      const { script, record } = setup.rerecorded;
      const assertHotLine = (line) =>
        eventually(async () => {
          const row = page
            .getByRole("table", { name: "Lines" })
            .locator("tr", { hasText: "usleep(" });
          const [self, , number] = await row.getByRole("cell").allTextContents();
          assert.deepEqual([/\d/.test(self), number], [true, line]);
        });
      await open(page, { view: "lines", service: "", function: "work" }, setup.rerecorded.url);
      await assertHotLine("3");
      writeFileSync(script, "<?php\n\n\nfunction work() {\n  usleep(100000);\n}\nwork();\n");
      execFileSync(setup.hotframe, record, { stdio: "pipe" });
      await page.reload();
      await assertHotLine("5");
      const warning = page.getByText("was changed after this profile was made");
      assert.equal(await warning.count(), 0);

      const later = Date.now() / 1000 + 60;
      utimesSync(script, later, later);
      await page.getByRole("button", { name: "Refresh" }).click();
      await warning.waitFor();
    },
  );
}
