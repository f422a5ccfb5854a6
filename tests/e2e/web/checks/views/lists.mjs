import assert from "node:assert/strict";
import { assertSeconds, check, list, open, setup, stat } from "../support.mjs";
import { assertBytes, assertListed, inRange, link, showsLine, visit } from "./support.mjs";

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

export function assertCalls(page) {
  return assertListed(page, "Calls", inRange("calls").rows, (shown, row) => {
    assert.equal(shown.title, `${row.kind} ${row.name}`);
    assertSeconds(shown.size, row.total_seconds);
    assert.match(shown.details, new RegExp(`^${row.calls} calls? .*:${row.caller.line}$`));
  });
}

export function assertErrors(page, ...selector) {
  return assertListed(page, "All errors", inRange("errors", ...selector).rows, (shown, row) => {
    assert.equal(shown.title, `${row.kind} ${row.cause ? "Out of memory" : row.name}`);
    assert.equal(shown.size, String(row.count));
    assert.ok(shown.details.startsWith(`${row.file}:${row.line}`), shown.details);
    assert.ok(shown.details.includes(`${row.routes[0].count} in GET ${row.routes[0].route}`));
  });
}

export function assertMemory(page, measure, by) {
  const { rows } = inRange("top", "--measure", measure, "--by", by);
  return assertListed(page, "Memory by code", rows, (shown, row) => {
    assert.equal(shown.title, row.name);
    assertBytes(shown.size, row.self_bytes);
  });
}

export function listChecks() {
  check("calls are the command's, and lead to the calling line and the loop", async (page) => {
    await visit(page, { view: "calls" });
    await assertCalls(page);
    assert.equal(await stat(page, "Calls").textContent(), String(inRange("calls").calls));
    // It is too quick for a tick to be sure to fall on it.
    await link(
      list(page, "Calls").getByRole("listitem").filter({ hasText: "AS last" }),
      "faults.php",
    ).click();
    await showsLine(page, "SELECT 2 AS last");
    await link(page.getByRole("navigation"), "Calls").click();
    assert.doesNotMatch(page.url(), /measure=/);

    await press(page, "Repeated");
    await assertListed(
      page,
      "Repeated calls",
      inRange("calls", "--repeated").rows,
      (shown, row) => {
        assertSeconds(shown.size, row.total_seconds);
        assert.match(shown.details, /^40 times a request on GET \/products .* in 13 requests/);
      },
    );
    await page.getByText("loop at").getByRole("link").click();
    await showsLine(page, "foreach (range(1, 40)");
    await page.goBack();
    await press(page, "HTTP");
    await page.getByRole("heading", { name: "No repeated calls" }).waitFor();
  });

  check("errors are the command's, and lead to their line and to failed requests", async (page) => {
    await visit(page, { view: "errors" });
    await assertErrors(page);
    const failed = inRange("requests", "--outcome", "error").rows;
    await assertListed(page, "Failed with an error", failed, (shown, row) => {
      assertSeconds(shown.size, row.wall_seconds);
      assert.match(shown.details, /Shop\\Declined at src\/faults.php/);
    });
    const declined = list(page, "Causes of failures")
      .getByRole("listitem")
      .filter({ hasText: "Declined" });
    await link(declined, "faults.php").click();
    await showsLine(page, "throw new Declined");
    await page.goBack();
    await link(declined, "A request that failed of it").click();
    await page.getByRole("heading", { name: "It failed with Shop\\Declined." }).waitFor();
    await page.goBack();
    await press(page, "Fatal");
    await assertErrors(page, "--kind", "fatal");
  });

  check("the cause of a failure is named, though it is the rarest of many errors", async (page) => {
    await open(page, { service: "", view: "errors" }, setup.urls.noisy);
    await list(page, "Causes of failures").getByText("RangeException").waitFor();
    assert.equal(await stat(page, "Errors").textContent(), "631");
  });

  check("memory is the command's, by code and by route", async (page) => {
    await visit(page, { view: "memory" });
    await assertMemory(page, "retained", "line");
    const routes = inRange("routes").rows;
    const byPeak = routes.toSorted((a, b) => b.peak_memory_bytes - a.peak_memory_bytes);
    await assertListed(page, "Peak by route", byPeak, (shown, row) =>
      assertBytes(shown.size, row.peak_memory_bytes),
    );
    const growing = routes.filter(({ route }) => route === "SyncCatalog");
    await assertListed(page, "Growth by job", growing, (shown, row) =>
      assertBytes(shown.size, row.memory_growth_bytes / row.requests),
    );
    await link(list(page, "Out of memory"), "GET /export").waitFor();

    await press(page, "Allocated");
    await assertMemory(page, "allocated", "line");
    await link(list(page, "Memory by code"), "faults.php").first().click();
    await showsLine(page, "$catalog[] = str_repeat");
    await page.goBack();
    await press(page, "By function");
    await assertMemory(page, "allocated", "function");
  });
}
