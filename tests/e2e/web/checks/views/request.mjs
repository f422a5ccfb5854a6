import assert from "node:assert/strict";
import {
  assertSeconds,
  check,
  list,
  entriesOf,
  cli,
  eventually,
  setup,
  stat,
} from "../support.mjs";
import { colourAtCursor, table, walk } from "../support.mjs";
import { assertBytes, assertListed, link, showsLine, visit } from "./support.mjs";

export async function enterId(page, id) {
  await page.getByRole("textbox", { name: "Open a request" }).fill(id);
  await page.keyboard.press("Enter");
}

export const showsRequest = (page, name) =>
  page.locator(".request-heading").getByRole("heading", { name }).waitFor();

const lane = (page, name) => page.getByRole("figure", { name: `${name} over time` });

export function requestChecks() {
  check(
    "a request names both of two alternating functions, with calls, errors and heap",
    async (page) => {
      await visit(page, { view: "calls" });
      await enterId(page, "twin-report");
      const request = cli("request", "twin-report");
      const functions = request.functions.filter((row) => row.self_seconds > 0);
      await assertListed(page, "Time by function", functions, (shown, row) => {
        assert.equal(shown.title, row.name);
        assertSeconds(shown.size, row.self_seconds);
      });
      const titles = (await entriesOf(page, "Time by function")).map(({ title }) => title);
      assert.ok(titles.includes("Shop\\parseRow") && titles.includes("Shop\\renderRow"));
      await assertListed(page, "Time by call", request.calls, (shown, row) =>
        assertSeconds(shown.size, row.total_seconds),
      );

      const steps = { Calls: request.call_steps, Errors: request.errors, Heap: request.heap };
      const length = Math.max(request.wall_seconds, request.sampled_seconds);
      for (const [name, rows] of Object.entries(steps)) {
        const starts = await lane(page, name).evaluate((figure) => {
          const width = figure.querySelector(".lane").clientWidth;
          return [...figure.querySelectorAll("i")].map((mark) => mark.offsetLeft / width);
        });
        assert.equal(starts.length, rows.length);
        rows.forEach(({ start_seconds, at_seconds }, at) =>
          assert.ok(Math.abs(starts[at] - (start_seconds ?? at_seconds) / length) < 0.01, name),
        );
      }
      await lane(page, "Calls").locator("i").last().hover();
      await page.getByRole("tooltip").getByText("SELECT ? AS last").waitFor();
      await link(
        list(page, "Its errors").getByRole("listitem").filter({ hasText: "E_USER" }),
        "faults.php",
      ).click();
      await showsLine(page, "trigger_error(");
      // A range that is still open would leave out a request of the last seconds.
      const until = Number(new URLSearchParams(new URL(page.url()).hash.slice(1)).get("until"));
      assert.ok(request.start + request.wall_seconds < until && until < Date.now() / 1000);
    },
  );

  check("a search in a timeline does not fade the callers of a match", async (page) => {
    const colourOfRoot = async (search) => {
      await visit(page, { view: "routes", request: "twin-report", search });
      await walk(page, "Timeline", "ArrowUp");
      return colourAtCursor(page);
    };
    const plain = await colourOfRoot("");
    await eventually(async () => assert.notEqual(await colourOfRoot("no such function"), plain));
    await eventually(async () => assert.equal(await colourOfRoot("parseRow"), plain));
  });

  check("a request that ran out of memory says so, and where the heap grew", async (page) => {
    await visit(page, { view: "routes", request: "export-1" });
    const request = cli("request", "export-1");
    const why = await page.getByLabel("Why it failed").getByRole("heading").textContent();
    assertBytes(/as it asked for (\S+) more/.exec(why)[1], request.denied.bytes);
    assertBytes(await stat(page, "Memory").textContent(), request.peak_memory_bytes);
    await assertListed(page, "Where the heap grew", request.heap_growth, (shown, row) =>
      assertBytes(shown.size, row.bytes),
    );
    await link(list(page, "Where the heap grew"), "faults.php").first().click();
    await showsLine(page, "for ($rows = []");
  });

  check("the box opens a request by the start of its id or by a shared trace id", async (page) => {
    await visit(page);
    await enterId(page, " twin-pro ");
    await showsRequest(page, "GET /products");
    await enterId(page, "twin-");
    await page.getByRole("alert").getByText('Several ids begin with "twin-"').waitFor();

    await enterId(page, setup.trace);
    const { route, others } = cli("request", setup.trace);
    await showsRequest(page, route);
    await link(list(page, "Others with this id or trace"), others[0].route).click();
    await showsRequest(page, others[0].route);
    await eventually(async () =>
      assertSeconds(await stat(page, "Took").textContent(), others[0].wall_seconds),
    );
  });

  check("no view is wider than a phone", async (page) => {
    await page.setViewportSize({ width: 390, height: 800 });
    const views = [
      [{}, "Findings"],
      [{ view: "calls", repeated: 1 }, "Repeated calls"],
      [{ view: "errors" }, "Out of memory"],
      [{ view: "memory" }, "Peak by route"],
      [{ view: "routes", request: "twin-report" }, "Time by call"],
      [{ view: "hosts" }, "Hosts"],
    ];
    for (const [state, name] of views) {
      await visit(page, state);
      await list(page, name).or(table(page, name)).waitFor();
      const widths = await page.evaluate(() =>
        [...document.querySelectorAll("html, main")].map((element) => element.scrollWidth),
      );
      assert.ok(Math.max(...widths) <= 390, `${name} is ${widths} wide`);
    }
  });
}
