import assert from "node:assert/strict";
import { assertSeconds, check, cli, entriesOf, eventually, graph, list } from "../support.mjs";
import { open, rowsOf, setup, stat, stateOf, walk } from "../support.mjs";
import { assertBytes, inRange, link, showsLine, visit } from "./support.mjs";

const findings = (page) => list(page, "Findings").getByRole("listitem");

/** From Overview to the evidence, and from there to the line: two clicks for each planted fault. */
export async function followFindings(page) {
  const { rows } = inRange("report", "-n", 0);
  const causes = {
    repeated_call: [() => list(page, "Repeated calls"), "foreach (range(1, 40)"],
    failing_route: [() => page.getByText("It failed with Shop\\Declined"), "throw new Declined"],
    out_of_memory: [() => list(page, "Where the heap grew"), "for ($rows = []"],
    growing_worker: [() => list(page, "Growth by job"), "$catalog[] = str_repeat"],
    new_error: [() => list(page, "All errors"), "the index is stale"],
    slower_route: [() => page.getByRole("grid", { name: "Changes" }), "usleep($release"],
  };
  for (const [kind, [evidence, source]] of Object.entries(causes)) {
    const at = rows.findIndex((row) => row.kind === kind);
    assert.ok(at >= 0, `the command finds no ${kind}`);
    await link(findings(page).nth(at), /→/).click();
    await evidence().waitFor();
    await link(page, "Show the line").click();
    await (kind === "slower_route" ? page.getByText(source).waitFor() : showsLine(page, source));
    await page.evaluate(() => history.go(-2));
  }
}

export function overviewChecks() {
  check(
    "the overview lists the report's findings, and two clicks show each one's line",
    async (page) => {
      await visit(page);
      const { rows } = inRange("report", "-n", 0);
      await eventually(async () => {
        const shown = await findings(page).locator("p:first-child").allTextContents();
        assert.deepEqual(
          shown,
          rows.slice(0, 10).map(({ text }) => text),
        );
      });
      await followFindings(page);

      // The finding compared own code, so its evidence must too.
      const slower = rows.findIndex(({ kind }) => kind === "slower_route");
      await link(findings(page).nth(slower), /→/).click();
      await page.getByRole("checkbox", { name: /own code/i, checked: true }).waitFor();
    },
  );

  check("a slow remote host, a costly plugin and a lack of cores lead to theirs", async (page) => {
    const range = { since: setup.blog, until: setup.blog + 20 };
    await visit(page, range);
    const { rows } = cli("report", "--since", range.since, "--until", range.until);
    const follow = (kind) =>
      link(findings(page).nth(rows.findIndex((row) => row.kind === kind)), /→/).click();
    const marked = (line) =>
      page
        .locator(".listing tr[aria-current=true]")
        .getByRole("cell", { name: line, exact: true })
        .waitFor();
    assert.deepEqual(rows.map(({ kind }) => kind).sort(), [
      "costly_package",
      "short_of_cores",
      "slow_host",
    ]);

    await follow("slow_host");
    await list(page, "Calls").getByText("GET /rates").waitFor();
    await link(page, "Show the line").click();
    await marked("13");
    await page.evaluate(() => history.go(-2));
    await follow("costly_package");
    await marked("3");
    await page.goBack();
    await follow("short_of_cores");
    await eventually(async () => {
      const shares = (await rowsOf(page, "Hosts")).map(({ Runnable }) => Runnable);
      assert.deepEqual(shares.filter(Boolean), ["60.0%"]);
    });
  });

  check("a route that is well has no findings, and the overview says so", async (page) => {
    await visit(page, { route: "/search", label: "release=41" });
    await page.getByText("No findings").waitFor();
    assert.equal(await findings(page).count(), 0);
  });

  check("the charts have a route's figures, mark the deploy and share one range", async (page) => {
    await visit(page, { route: "/search" });
    const [search] = inRange("routes", "--route", "/search").rows;
    assert.equal(await stat(page, "Requests").textContent(), String(search.requests));
    assert.equal(await stat(page, "Failed").textContent(), "0");
    for (const name of ["p50", "p95", "p99"]) {
      assertSeconds(await stat(page, name).textContent(), search[`${name}_seconds`]);
    }
    assertBytes(await stat(page, "Memory").textContent(), search.peak_memory_bytes);
    await page.getByText(/^Deploy at [\d: -]+: shop 42$/).waitFor();
    assert.equal(await page.locator(".plot .moment").count(), 5);

    await visit(page);
    const { failed_requests } = inRange("errors");
    await eventually(async () =>
      assert.equal(await stat(page, "Failed").textContent(), String(failed_requests)),
    );
    const before = page.url();
    const { x, y, width } = await graph(page, "Failed requests").boundingBox();
    await page.mouse.move(x + 1, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + width / 3, y + 20);
    await eventually(async () => assert.equal(await page.locator(".plot .brush").count(), 5));
    await page.mouse.up();
    await page.waitForURL((url) => url.href !== before);
    assert.ok(stateOf(page).get("until") < new URLSearchParams(before).get("until"));
  });

  check("the hottest by total time are chosen from all functions", async (page) => {
    // Over a hundred of its functions have more self time than the one with the largest total.
    await open(page, { service: "" }, setup.urls.wide);
    await page.getByRole("button", { name: "Total", exact: true }).click();
    const { rows } = cli("top", "-i", setup.wide, "--sort", "total", "-n", 8);
    assert.equal(rows[0].name, "main");
    await eventually(async () => {
      const shown = await entriesOf(page, "Hottest functions");
      assert.deepEqual(
        shown.map(({ title }) => title),
        rows.map(({ name }) => name),
      );
    });
  });

  check("a worker that always sleeps is one thread in every second", async (page) => {
    await visit(page, { service: "sleeper", since: setup.asleep, until: setup.asleep + 4 });
    for (const keys of [["Home"], ["ArrowRight"], ["ArrowRight"], ["ArrowRight"]]) {
      assert.equal((await walk(page, "Time by state", ...keys)).Blocked, "1.00s");
    }
  });

  check("any level is shown as its mean, and not as a rate", async (page) => {
    const [since, until] = setup.level;
    await visit(page, { measure: "held", since, until });
    assertBytes(await stat(page, "On average").textContent(), 400);
    assert.doesNotMatch(await page.locator(".tile").last().innerText(), /B\/s/);
  });

  check("Lines opens on a function, though a call took all the time", async (page) => {
    await visit(page, {
      view: "lines",
      route: "/rates",
      since: setup.blog,
      until: setup.blog + 20,
    });
    await page.locator(".listing").waitFor();
    const names = (await rowsOf(page, "Functions")).map((row) => row.Function);
    assert.deepEqual(names.sort(), ["index.php", "sidebar"]);
  });

  check("hosts are listed with a silent one, and each has its routes", async (page) => {
    await visit(page);
    await link(page.getByRole("navigation"), "Hosts").click();
    const totals = inRange("top", "--by", "host").rows.map(({ name }) => name);
    await eventually(async () => {
      const [silent, ...others] = await rowsOf(page, "Hosts");
      assert.match(
        `${silent.Host} ${silent.State} ${silent.Requests}`,
        /^web3 Silent for \d+m\w* $/,
      );
      assert.deepEqual(others.map(({ Host }) => Host).sort(), totals.toSorted());
      for (const { Host, State, Requests } of others) {
        const { requests } = inRange("top", "--label", `host=${Host}`);
        assert.deepEqual([State, Number(Requests)], ["Reporting", requests]);
      }
    });
    await page.getByRole("grid", { name: "Hosts" }).getByText("web2").click();
    const [jobs] = inRange("routes", "--label", "host=web2").rows;
    await eventually(async () => {
      const shown = await rowsOf(page, "Routes");
      assert.deepEqual(
        shown.map(({ Route }) => Route),
        ["SyncCatalog"],
      );
      assertSeconds(shown[0].p95, jobs.p95_seconds);
    });
  });
}
