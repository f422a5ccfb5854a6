// test_page.py runs this. The files share one process, so that Chromium starts once.
import { after, describe } from "node:test";
import { compareChecks } from "./compare.mjs";
import { cutChecks } from "./cut.mjs";
import { flameChecks } from "./flame.mjs";
import { frameChecks } from "./frame.mjs";
import { overviewChecks } from "./overview.mjs";
import { requestChecks } from "./requests.mjs";
import { safetyChecks } from "./safety.mjs";
import { browser, setup } from "./support.mjs";

describe("the page", () => {
  after(() => browser.close());
  overviewChecks();
  flameChecks();
  // They do not depend on the store, so they run with one.
  if (setup.isDefaultStore) {
    cutChecks();
  }
  requestChecks();
  compareChecks();
  frameChecks();
  safetyChecks();
});
