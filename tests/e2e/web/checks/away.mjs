// A daemon or a process that does not answer, and what Live then shows.
import assert from "node:assert/strict";
import { behindProxy, check, deferred, eventually, open, setup, table } from "./support.mjs";
import { download, toView } from "./support.mjs";

const AWAY = "The server does not answer";

/** The page's time then passes only when a check says so, however slow the machine is. */
async function stopClock(page) {
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 600_000);
}

/** Moves the page's clock on until it shows the text. */
const waitsUntil = (page, text) =>
  eventually(async () => {
    await page.clock.runFor(2000);
    assert.equal(await page.getByText(text).count(), 1);
  });

export function awayChecks() {
  check(
    "every view and a download say so when the daemon is stopped",
    async (page) => {
      await stopClock(page);
      await open(page, { view: "flame", service: "" }, setup.history.url);
      await table(page, "Functions").waitFor();
      await toView(page, "Live");
      await table(page, "Processes").waitFor();
      process.kill(setup.history.pid, "SIGSTOP");
      try {
        await waitsUntil(page, "the daemon has not answered since");
        await waitsUntil(page, AWAY);
        assert.equal(await table(page, "Processes").count(), 0);
        await toView(page, "Compare");
        await page.getByRole("region", { name: "Base" }).waitFor();
        await waitsUntil(page, AWAY);
        await toView(page, "Flame");
        await page.getByRole("button", { name: "Download" }).click();
        await page.getByRole("button", { name: "Folded" }).click();
        await waitsUntil(page, AWAY);
      } finally {
        process.kill(setup.history.pid, "SIGCONT");
      }
    },
    { own: {} },
  );

  check(
    "slow queries are awaited while the daemon lives, though they take every connection",
    async (page) => {
      const { promise: released, resolve: release } = deferred();
      let held = 0;
      const gate = (path) => /^api\/v1\/(flame|top)/.test(path) && ++held && released;
      const wait = async (url) => {
        await stopClock(page);
        await open(page, { view: "flame" }, url);
        await page.evaluate(() => [1, 2, 3, 4, 5].forEach((n) => fetch(`api/v1/top?limit=${n}`)));
        await eventually(() => assert.equal(held, 6));
        await page.evaluate(() => {
          const { fetch } = window;
          window.probes = 0;
          window.fetch = (...words) => fetch(...words).finally(() => window.probes++);
        });
        for (let step = 1; step <= 8; step++) {
          await page.clock.runFor(2000);
          await eventually(async () =>
            assert.equal(await page.evaluate(() => window.probes), step),
          );
        }
        await page.getByText("Still reading the range").waitFor();
        release();
        await table(page, "Functions").waitFor();
      };
      await behindProxy(setup.urls.daemon, wait, gate);
    },
    { own: {} },
  );

  check("a process that does not answer is not said to be idle", async (page) => {
    await open(page, { view: "live", service: "" }, setup.history.url);
    await table(page, "Processes").getByText("not answering").click();
    await page.getByText("It did not answer, so its stack is not known").waitFor();
    await page.getByText("0 busy").waitFor();
  });

  check("a central daemon says where its hosts' processes are listed", async (page) => {
    await open(page, { view: "live", service: "" }, setup.history.centralUrl);
    await page.getByText(/collects from other hosts.*open that daemon's page/).waitFor();
  });

  check("a download in Live is of the minute before the click", async (page) => {
    await open(page, { view: "live", service: "worker" });
    await table(page, "Processes").waitFor();
    const asked = page.waitForRequest(/\/download\?/);
    assert.match(String(await download(page, "Folded", "The last minute")), /waitForOrders/);
    const { searchParams } = new URL((await asked).url());
    assert.deepEqual([searchParams.get("since"), searchParams.get("until")], ["1m", null]);
  });

  check("a frozen list has the stacks of its own moment", async (page) => {
    await open(page, { view: "live", service: "" });
    await table(page, "Processes").getByText("fgets").waitFor();
    await page.getByRole("button", { name: "Freeze" }).click();
    await page.getByText("Frozen at").waitFor();
    await page.route(/api\/v1\//, (route) => route.abort());
    await table(page, "Processes").getByText("fgets").click();
    await page.getByRole("link", { name: "waitForOrders" }).waitFor();
  });
}
