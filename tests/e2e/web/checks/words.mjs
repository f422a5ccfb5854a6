// Messages are in the page's words and zone, and leave the user's names alone.
import assert from "node:assert/strict";
import { check, eventually, open, rowsOf, setup, table, toView } from "./support.mjs";

const NOT_FOR_THE_PAGE = /(^|[\s(])--\w|"hotframe|hotframe_|PHP|PERF_/;

async function assertSays(page, expected) {
  await page.getByText(expected).first().waitFor();
  assert.doesNotMatch(await page.locator("main").innerText(), NOT_FOR_THE_PAGE);
}

export function wordChecks() {
  check(
    "messages keep names whole, and give times in the browser's zone",
    async (page) => {
      await open(page, { view: "flame", service: "billing", route: "/a--b" }, setup.history.url);
      await assertSays(page, 'the route "/a--b": there are samples for "/invoice--draft"');
      const [, time] = /data from (.*? \+05:30) to/.exec(await page.locator("main").innerText());
      assert.equal(Date.parse(time.replace(" ", "T").replace(" ", "")) / 1000, setup.history.first);
    },
    { own: { timezoneId: "Asia/Kolkata" } },
  );

  check("no message gives advice for the command line", async (page) => {
    const sides = { view: "compare", "base-label": "version=1", "new-label": "version=2" };
    for (const [state, expected] of [
      [{ view: "flame", since: 1e9, until: 1e9 + 60 }, "choose another range"],
      [{ view: "flame", since: 1e9 + 60, until: 1e9 }, "is later than its end"],
      [{ view: "flame", time: "cpu", focus: "x--y" }, 'matches time cpu and focus "x--y"'],
      [{ view: "flame", label: "bare" }, 'Label: "bare" is not of the form'],
      [{ view: "lines", function: "gone" }, "choose another, or try a wider range"],
      [{ view: "lines", service: "twins", function: "run" }, "fits 2 functions: choose one."],
      [{ view: "lines", service: "twins", function: "moved" }, "choose one with the range"],
      [{ ...sides, service: "copier", per: "request" }, "compare totals or shares"],
    ]) {
      await open(page, state);
      await assertSays(page, expected);
    }
  });

  check("a Go heap profile names its type and unit, and gets no advice about PHP", async (page) => {
    const self = (text) =>
      eventually(async () => assert.equal((await rowsOf(page, "Functions"))[0].Self, text));
    await open(
      page,
      { view: "flame", service: "", focus: "main.(*Server).load" },
      setup.history.heapUrl,
    );
    await self("3.00MB 100.0%");
    await page.getByRole("button", { name: "Measure alloc_space" }).click();
    await page.getByRole("button", { name: "alloc_objects" }).click();
    await self("12 100.0%");
    await table(page, "Functions")
      .getByRole("columnheader", { name: /Self.*alloc_objects/ })
      .waitFor();
    await page.locator("footer").getByText("12 alloc_objects").waitFor();

    await toView(page, "Lines");
    await assertSays(page, 'No source for "server.go"');
    await toView(page, "Routes");
    await assertSays(page, "belong to no request");
    await toView(page, "Live");
    await assertSays(page, "A file has no live processes");
  });
}
