// test_views.py runs this for each browser.
import { after, describe } from "node:test";
import { browser } from "../support.mjs";
import { fileChecks } from "./file.mjs";
import { overviewChecks } from "./overview.mjs";
import { listChecks } from "./lists.mjs";
import { requestChecks } from "./request.mjs";

describe("the views of an incident", () => {
  after(() => browser.close());
  overviewChecks();
  listChecks();
  requestChecks();
  fileChecks();
});
