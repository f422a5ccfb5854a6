import assert from "node:assert/strict";
import { assertSeconds, check, cli, eventually, graph, open, pick } from "./support.mjs";
import { entriesOf, stat, stateOf } from "./support.mjs";

async function assertTotals(page, ...selector) {
  const top = cli("top", "--service", "shop", ...selector);
  await eventually(async () => {
    assertSeconds(await stat(page, "Sampled").textContent(), top.total_seconds);
    assertSeconds(await stat(page, "CPU").textContent(), top.cpu_seconds);
    assertSeconds(await stat(page, "Blocked").textContent(), top.blocked_seconds);
    assertSeconds(await stat(page, "Runnable").textContent(), top.runnable_seconds);
    const [hottest] = await entriesOf(page, "Hottest functions");
    assert.equal(hottest.title, top.rows[0].name);
    assertSeconds(hottest.size, top.rows[0].self_seconds);
  });
  return top;
}

export function overviewChecks() {
  check("the overview has the CLI's totals, also as each picker narrows them", async (page) => {
    await open(page, { service: "" });
    const filter = (name) => page.locator(".filters").getByRole("button", { name, exact: true });
    await pick(page, filter("Service"), "shop");
    const { requests } = await assertTotals(page);
    assert.equal(await stat(page, "Requests").textContent(), requests.toLocaleString("en"));

    await pick(page, filter("Route"), "/cart");
    await pick(page, filter("Host"), "web1");
    await pick(page, filter("Label"), "version=2");
    const narrowed = ["--route", "/cart", "--label", "host=web1", "--label", "version=2"];
    await assertTotals(page, ...narrowed);
    assert.deepEqual(stateOf(page).getAll("label"), ["host=web1", "version=2"]);

    await filter("Ignore").click();
    await page.getByRole("dialog").getByRole("textbox").fill("Hasher");
    await page.keyboard.press("Enter");
    await filter("Blocked").click();
    await assertTotals(page, ...narrowed, "--ignore", "Hasher", "--time", "blocked");

    await page.getByLabel("Own code only").check();
    await assertTotals(page, ...narrowed, "--ignore", "Hasher", "--time", "blocked", "--own");
  });

  check("dragging or the keyboard selects a range, and back undoes it", async (page) => {
    await open(page);
    const { x, y, width } = await graph(page, "Time by state").boundingBox();
    await page.mouse.move(x + 2, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + width / 2, y + 20);
    await page.mouse.up();
    const range = () => [
      "--since",
      stateOf(page).get("since"),
      "--until",
      stateOf(page).get("until"),
    ];
    await page.waitForURL(/until=/);
    await assertTotals(page, ...range());

    await page.goBack();
    await assertTotals(page);
    await graph(page, "Time by state").focus();
    for (const key of ["Home", "Shift+ArrowRight", "Shift+ArrowRight", "Enter"]) {
      await page.keyboard.press(key);
    }
    await page.waitForURL(/until=/);
    assert.equal((stateOf(page).get("until") - stateOf(page).get("since")) % 3, 0);
    await assertTotals(page, ...range());
  });

  check("lost time is shown with its cause", async (page) => {
    await open(page, { service: "lossy" });
    const top = cli("top", "--service", "lossy");
    assertSeconds(await stat(page, "Lost").textContent(), top.lost_seconds);
    assert.match(await page.getByLabel("Losses").textContent(), /^Lost 70\.0ms \w+/);
    await page.getByRole("link", { name: "Flame graph", exact: true }).click();
    await page.getByText("70.0ms more was lost").waitFor();
  });
}
