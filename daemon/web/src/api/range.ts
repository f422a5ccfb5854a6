// A daemon's "last hour" moves on. So each range is fixed once for a refresh, by the daemon's clock,
// and every view and download asks about those same seconds.
import { computed, signal } from "@preact/signals";
import { encode, param, type Params } from "../state/address";
import { awaitSetup } from "../state/setup";
import type { Range } from "./answers";
import { BRIEF_PATIENCE_MS, fetchJson, urlOf } from "./transport";

export interface FixedRange extends Range {
  /** By the browser's clock. */
  fixedAtMs: number;
}

let asked = new Map<string, Promise<FixedRange>>();
const known = signal<Record<string, FixedRange | undefined>>({});

/** That of the filter bar. Null for a file, and until the daemon has answered. */
export const fixedRange = computed(
  () => known.value[encode({ since: param("since"), until: param("until") })] ?? null,
);

export function forgetRanges(): void {
  asked = new Map();
  known.value = {};
}

function fix(range: Params): Promise<FixedRange> {
  const [key, ofThisRefresh] = [encode(range), asked];
  const begin = async (): Promise<FixedRange> => {
    const answer = await fetchJson<Range>(urlOf("range", range), { mostMs: BRIEF_PATIENCE_MS });
    const fixed = { ...answer, fixedAtMs: Date.now() };
    if (ofThisRefresh === asked) {
      known.value = { ...known.value, [key]: fixed };
    }
    return fixed;
  };
  if (!asked.has(key)) {
    const fixing = begin();
    asked.set(key, fixing);
    fixing.catch(() => ofThisRefresh.delete(key));
  }
  return asked.get(key)!;
}

/** A question without `until`, even an empty one, is about the present, as those of Live are. */
export async function withFixedRange(question: Params): Promise<Params> {
  if ((await awaitSetup()).file !== null || !("until" in question)) {
    return question;
  }
  const { since, until } = await fix({ since: question.since, until: question.until });
  return { ...question, since, until };
}

/** A chart's last step may reach past the fixed range, into seconds whose samples still arrive. */
export function selectedRange(since: number, until: number): { since: number; until: number } {
  return { since, until: Math.min(until, fixedRange.value?.until ?? until) };
}
