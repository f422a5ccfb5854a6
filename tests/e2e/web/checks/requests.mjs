import assert from "node:assert/strict";
import {
  assertSeconds,
  check,
  checkOnce,
  cli,
  eventually,
  graph,
  open,
  rowsOf,
} from "./support.mjs";
import { setup, stat, stateOf, table, walk } from "./support.mjs";

export function requestChecks() {
  check("routes lead to slow requests and to a timeline, all as in the CLI", async (page) => {
    await open(page, { view: "routes" });
    const routes = cli("routes", "--service", "shop").rows;
    await eventually(async () =>
      assert.equal((await rowsOf(page, "Routes")).length, routes.length),
    );
    (await rowsOf(page, "Routes")).forEach((shown, at) => {
      assert.deepEqual(
        [shown.Route, Number(shown.Requests)],
        [routes[at].route, routes[at].requests],
      );
      for (const figure of ["p50", "p95", "p99", "Max"]) {
        assertSeconds(shown[figure], routes[at][`${figure.toLowerCase()}_seconds`]);
      }
    });

    await table(page, "Routes").getByText("/cart").click();
    const requests = cli("requests", "--service", "shop", "--route", "/cart", "-n", 0).rows;
    // ClickHouse drops displaced requests only as it sums a minute, which may lie between the two
    // questions. The five slowest always stay.
    const settled = setup.isDefaultStore ? Infinity : 5;
    await eventually(async () => {
      const shown = await rowsOf(page, "Requests");
      assert.deepEqual(
        shown.slice(0, settled).map((row) => row.Id),
        requests.slice(0, settled).map((row) => row.id),
      );
    });

    await table(page, "Requests").press("Enter");
    const request = cli("request", requests[0].id);
    assertSeconds(await stat(page, "Took").textContent(), request.wall_seconds);
    assert.equal(stateOf(page).get("request"), request.key);
    assert.equal(await stat(page, "Status").textContent(), "200");
    // Wide enough to be drawn, however the request began.
    const longest = (spans) => spans.reduce((a, b) => (b.wall_seconds > a.wall_seconds ? b : a));
    const call = longest(request.spans.filter(({ depth }) => depth === 1));
    const { width } = await graph(page, "Timeline").boundingBox();
    const x = (width * (call.start_seconds + call.wall_seconds / 2)) / request.wall_seconds;
    await graph(page, "Timeline").click({ position: { x, y: (call.depth + 1.5) * 19 } });
    const box = await walk(page, "Timeline", "ArrowLeft");
    assert.equal(box.name, call.name);
    assertSeconds(box.At, call.start_seconds);
    assertSeconds(box.Took, call.wall_seconds);
  });

  checkOnce("choosing a route leaves the routes of other services in the list", async (page) => {
    await open(page, { view: "routes", service: "" }, setup.history.url);
    await table(page, "Requests").getByText("/checkout").first().waitFor();
    const listed = await rowsOf(page, "Routes");
    await table(page, "Routes").getByRole("row", { name: "/invoice--draft billing" }).click();
    await page.getByRole("button", { name: "Route /invoice--draft in billing" }).waitFor();
    await eventually(async () => {
      const requests = await rowsOf(page, "Requests");
      assert.deepEqual([...new Set(requests.map((row) => row.Took))], ["7.00ms"]);
    });
    assert.deepEqual(await rowsOf(page, "Routes"), listed);
    assert.equal(await page.locator("tr[aria-selected=true]").count(), 1);
  });

  checkOnce("a route is chosen with its method, and a cut list hides no failure", async (page) => {
    const shows = (...requests) =>
      eventually(async () => {
        const shown = (await rowsOf(page, "Requests")).map((row) => row.Request);
        assert.deepEqual([...new Set(shown)], requests);
      });
    // As if so many were slower than the one that failed.
    await page.route(
      /\/requests\?.*limit=500/,
      async (route) => {
        const json = await (await route.fetch()).json();
        await route.fulfill({ json: { ...json, rows: Array(500).fill(json.rows[0]) } });
      },
      { times: 1 },
    );
    await open(page, { view: "routes", service: "forms" }, setup.history.url);
    await page.getByText("These are the 500 slowest").waitFor();
    await page.getByRole("group", { name: "Outcome" }).getByText("Failed").click();
    await shows("POST /form");
    await table(page, "Routes").getByText("GET").click();
    await shows("GET /form");
    assert.match(await page.locator("tr[aria-selected=true]").textContent(), /GET/);
  });

  check("a request whose process died is shown as killed", async (page) => {
    await open(page, { view: "routes", service: "doomed" });
    await eventually(async () => {
      assert.equal((await rowsOf(page, "Routes"))[0].Failed, "1");
      assert.equal((await rowsOf(page, "Requests"))[0].Status, "killed");
    });
    await table(page, "Requests").press("Enter");
    assert.equal(await stat(page, "Status").textContent(), "killed");
  });

  checkOnce("a live process is listed, with the stack that dump prints", async (page) => {
    await open(page, { view: "live", service: "" });
    await table(page, "Processes").getByText(String(setup.stuckPid), { exact: true }).click();
    await eventually(async () => {
      const [{ frames }] = cli("dump", setup.stuckPid).rows;
      const shown = await page.locator(".stacks .name").allTextContents();
      assert.deepEqual(shown.slice(0, 2), ["fgets", "waitForOrders"]);
      assert.deepEqual(
        shown,
        frames.map(({ name }) => name),
      );
      assert.equal((await rowsOf(page, "Processes"))[0].State, "Blocked");
    });
  });
}
