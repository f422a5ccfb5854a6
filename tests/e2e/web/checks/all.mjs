// test_page.py runs this. The files share one process, so that its browser starts once.
import { after, describe } from "node:test";
import { agreementChecks } from "./agreement.mjs";
import { awayChecks } from "./away.mjs";
import { compareChecks } from "./compare.mjs";
import { cutChecks } from "./cut.mjs";
import { flameChecks } from "./flame.mjs";
import { frameChecks } from "./frame.mjs";
import { layoutChecks } from "./layout.mjs";
import { overviewChecks } from "./overview.mjs";
import { requestChecks } from "./requests.mjs";
import { safetyChecks } from "./safety.mjs";
import { browser, setup } from "./support.mjs";
import { wordChecks } from "./words.mjs";

describe("the page", () => {
  after(() => browser.close());
  overviewChecks();
  flameChecks();
  // They do not depend on the store, so they run with one.
  if (setup.isDefaultStore) {
    cutChecks();
    awayChecks();
    layoutChecks();
    wordChecks();
  }
  requestChecks();
  agreementChecks();
  compareChecks();
  frameChecks();
  safetyChecks();
});
