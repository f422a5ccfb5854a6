// A daemon or a process that does not answer, and what Live then shows.
import assert from "node:assert/strict";
import { behindProxy, check, deferred, eventually, open, setup, table } from "./support.mjs";
import { toView } from "./support.mjs";

const AWAY = "The server does not answer";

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
      await page.clock.install();
      await open(page, { view: "flame", service: "" }, setup.history.url);
      await table(page, "Functions").waitFor();
      await toView(page, "Live");
      await table(page, "Processes").waitFor();
      process.kill(setup.history.pid, "SIGSTOP");
      try {
        await eventually(async () => {
          await page.clock.setSystemTime((await page.evaluate(() => Date.now())) + 60_000);
          assert.equal(await page.getByText("the daemon has not answered since").count(), 1);
        });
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
      let [held, probes] = [0, 0];
      const gate = (path) => {
        probes += path === "api/v1/range";
        return /^api\/v1\/(flame|top)/.test(path) && ++held && released;
      };
      const wait = async (url) => {
        await page.clock.install();
        await open(page, { view: "flame" }, url);
        await page.evaluate(() => [1, 2, 3, 4, 5].forEach((n) => fetch(`api/v1/top?limit=${n}`)));
        await eventually(() => assert.equal(held, 6));
        // Each step may begin a probe, and ends long before that one's time is up.
        for (let step = 0; step < 8; step++) {
          const answered = page.waitForResponse(/\/range$/);
          await page.clock.runFor(2000);
          await answered;
        }
        await page.getByText("Still reading the range").waitFor();
        assert.ok(probes >= 8);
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
