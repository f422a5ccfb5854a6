// The incident of incident_fleet.py, and ways to read the lists of its views.
import assert from "node:assert/strict";
import { cli, entriesOf, eventually, open, setup } from "../support.mjs";

const RANGE = { since: setup.since, until: setup.until };

/** The command's answer for the range of the incident. */
export const inRange = (...words) => cli(...words, "--since", RANGE.since, "--until", RANGE.until);

export const visit = (page, state = {}) => open(page, { service: "", ...RANGE, ...state });

export const link = (within, name) => within.getByRole("link", { name });

/** That the list begins with an entry for each row, of which `compare` holds. */
export function assertListed(page, name, rows, compare) {
  assert.ok(rows.length > 0, `the command has no rows for ${name}`);
  return eventually(async () => {
    const shown = await entriesOf(page, name);
    assert.ok(shown.length >= Math.min(rows.length, 3) && shown.length <= rows.length);
    shown.forEach((entry, at) => compare(entry, rows[at]));
  });
}

const BYTES = { B: 1, kB: 1e3, MB: 1e6, GB: 1e9 };

/** That the text is these bytes, to three digits. */
export function assertBytes(text, bytes) {
  const [, number, unit] = /^([\d.]+)(\w+)$/.exec(text);
  assert.ok(
    Math.abs(number * BYTES[unit] - bytes) <= 0.00501 * bytes + 0.5,
    `"${text}" is not ${bytes}`,
  );
}

/** Waits until Lines marks a line with this text. */
export function showsLine(page, source) {
  return page.locator(".listing tr[aria-current=true]").getByText(source).waitFor();
}
