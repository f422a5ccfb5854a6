import assert from "node:assert/strict";
import {
  assertSeconds,
  behindProxy,
  check,
  checkOnce,
  cli,
  open,
  pick,
  setup,
} from "./support.mjs";
import { stat, table, toView, walk } from "./support.mjs";

const ROUTE = "/<script>alert(1)</script>";
const LABEL = "note=<img src=x onerror=alert(2)>,a&b";
const FUNCTION = "<img src=x onerror=alert(3)>.php";

export function safetyChecks() {
  check("names that look like markup stay text in every view", async (page) => {
    const assertNoMarkup = async () =>
      assert.equal(await page.locator("body script, body img:not(.brand img)").count(), 0);
    await open(page, { view: "routes" });
    await table(page, "Routes").getByText(ROUTE).click();
    await pick(page, page.getByRole("button", { name: "Label", exact: true }), LABEL);
    await table(page, "Requests").getByText(ROUTE).first().click();
    await page.getByRole("heading", { name: ROUTE }).waitFor();
    await assertNoMarkup();

    await toView(page, "Flame");
    assert.equal((await walk(page, "Flame graph", "ArrowDown", "ArrowDown")).name, FUNCTION);
    await page.keyboard.press("Enter");
    await assertNoMarkup();
    await page.getByLabel("Chosen function").getByRole("link", { name: "Lines" }).click();
    await page.getByText("</code><script>alert(4)</script>").waitFor();
    await assertNoMarkup();

    await open(page, { view: "compare", "base-label": LABEL, "new-label": "version=1" });
    await table(page, "Changes").getByText(FUNCTION).waitFor();
    await assertNoMarkup();
  });

  checkOnce("the daemon's own page asks for the token, also under a proxy's path", (page) =>
    behindProxy(setup.urls.listen, async (url) => {
      await open(page, {}, url);
      await page.getByLabel("Token").fill("wrong");
      await page.keyboard.press("Enter");
      await page.getByRole("alert").getByText("That token was refused").waitFor();
      await page.locator("input:focus[aria-invalid=true]").waitFor();
      await page.keyboard.type(setup.token);
      await page.keyboard.press("Enter");
      const top = cli("top", "--service", "shop");
      assertSeconds(await stat(page, "Sampled").textContent(), top.total_seconds);
      assert.ok(!page.url().includes(setup.token));

      await toView(page, "Lines");
      await page.getByText("A daemon serves no source").waitFor();
    }),
  );
}
