// The file of `hotframe export --format html`, opened from the disk.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { assertSeconds, check, cli, download, eventually, rowsOf, setup } from "../support.mjs";
import { list, stat, table, toView, zoomedTo } from "../support.mjs";
import { followFindings } from "./overview.mjs";
import { assertCalls, assertErrors, assertMemory } from "./lists.mjs";
import { enterId, showsRequest } from "./request.mjs";
import { inRange, link, visit } from "./support.mjs";

const MISSING = "This is not in the file";

/** Afterwards the page must have asked for nothing but the file. */
function checkFile(name, file, body) {
  check(name, async (page) => {
    const url = pathToFileURL(setup.files[file]).href;
    const asked = [];
    const note = (request) => asked.push(request.url().split("#")[0]);
    page.on("request", note);
    await page.goto(url);
    await body(page);
    page.off("request", note);
    assert.deepEqual(
      asked.filter((other) => other !== url && !other.startsWith("data:")),
      [],
    );
  });
}

/**
 * Opens each tab, each link that these have, and each link in a request. Returns how many it
 * opened, and the addresses of those that lack an answer.
 */
function crawl(missing) {
  const turn = () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
  const linksIn = (part) =>
    [...document.querySelectorAll(`${part} a[href]`)].map(({ hash }) => hash);
  const open = async (hash) => {
    history.replaceState(null, "", hash);
    dispatchEvent(new PopStateEvent("popstate"));
    do {
      await turn();
    } while (document.querySelector("[aria-busy=true]"));
    return document.querySelector("main").textContent.includes(missing);
  };
  return (async () => {
    const tabs = linksIn("nav");
    const switched = ["#view=calls&repeated=1", "#view=memory&memory=allocated&memory-by=function"];
    const pending = new Set([...tabs, ...switched]);
    const lacking = [];
    for (const hash of pending) {
      if (await open(hash)) {
        lacking.push(hash);
      }
      if (tabs.includes(hash) || switched.includes(hash) || hash.includes("request=")) {
        linksIn("main").forEach((next) => pending.add(next));
      }
    }
    return { opened: pending.size, lacking };
  })();
}

export function fileChecks() {
  checkFile(
    "the file has the command's figures, and its findings lead to their lines",
    "central",
    async (page) => {
      const top = inRange("top");
      assertSeconds(await stat(page, "Sampled").textContent(), top.total_seconds);
      await followFindings(page);
      await toView(page, "Calls");
      await assertCalls(page);
      await toView(page, "Errors");
      await assertErrors(page);
      await toView(page, "Memory");
      await assertMemory(page, "retained", "line");
      await toView(page, "Hosts");
      await table(page, "Hosts").getByText("web2").click();
      await eventually(async () => assert.equal((await rowsOf(page, "Routes")).length, 1));
      await page.getByRole("button", { name: "Clear label" }).click();

      await toView(page, "Flame graph");
      await zoomedTo(page, "all");
      await table(page, "Functions").getByText("usleep").click();
      await page.getByRole("button", { name: "Callers and callees" }).click();
      const [caller] = inRange("callers", "usleep").callers;
      await eventually(async () =>
        assertSeconds((await rowsOf(page, "Callers"))[0].Total, caller.total_seconds),
      );

      await toView(page, "Routes");
      await table(page, "Routes").getByText("</script><!--").click();
      await table(page, "Requests").getByText("</script><!--").first().click();
      await showsRequest(page, "/</script><!--<script>alert(1)</script>");
      assert.equal(await page.locator("script").count(), 3);
      await enterId(page, setup.trace);
      await link(list(page, "Others with this id or trace"), /GET/).waitFor();
      await enterId(page, "expo");
      await showsRequest(page, "GET /export");
      await enterId(page, "no-such-request");
      await page.getByRole("heading", { name: MISSING }).waitFor();
    },
  );

  checkFile("every link in the file's views has its answer", "central", async (page) => {
    await link(page.getByRole("navigation"), "Hosts").waitFor();
    const { opened, lacking } = await page.evaluate(crawl, MISSING);
    assert.deepEqual(lacking, []);
    assert.ok(opened > 40, `only ${opened} links`);
  });

  checkFile(
    "a recording's file has no source, and offers only what it has",
    "recording",
    async (page) => {
      const top = cli("top", "-i", setup.recording);
      assertSeconds(await stat(page, "Sampled").textContent(), top.total_seconds);
      assert.deepEqual(await page.getByRole("navigation").getByRole("link").allTextContents(), [
        "Overview",
        "Routes",
        "Calls",
        "Errors",
        "Memory",
        "Flame graph",
        "Lines",
      ]);
      assert.equal(await page.getByRole("button", { name: "Download" }).count(), 0);
      await toView(page, "Lines");
      await page.getByText("This file has no source text").waitFor();
      assert.deepEqual((await page.evaluate(crawl, MISSING)).lacking, []);
    },
  );

  checkFile("the file of one request opens on it", "request", async (page) => {
    await showsRequest(page, "GET /export");
    assert.equal(await page.getByRole("navigation").getByRole("link").count(), 0);
  });

  check("the page downloads such a file, without source text", async (page) => {
    await visit(page, { view: "calls", route: "/report" });
    const file = String(await download(page, "One HTML file", "This page"));
    assert.ok(file.startsWith("<!doctype html>") && file.includes("SELECT ? AS last"));
    assert.ok(!file.includes("SELECT 2 AS last") && !file.includes("SELECT slow"));
  });
}
