// Where a finding leads. daemon/web/file/contents.cc puts the same places in an exported file.
import type { Evidence } from "../../api/answers";
import { isEmbedded } from "../../api/embedded";
import { params, toView, type Params } from "../../state/address";
import { choose } from "../../text/names";

/** A side is "123..456,release=41", or one of those two parts. */
function sideParams(side: string, text: string): Params {
  const [, since, until, label] = /^(?:(\d+)\.\.(\d+),?)?(.*)$/s.exec(text)!;
  return {
    [`${side}-label`]: label.replace(/\\(.)/gs, "$1"),
    [`${side}-since`]: since,
    [`${side}-until`]: until,
  };
}

/** Findings are about all the time and all the code of their service, route or host. */
export function scopeOf({ service, route, method, host }: Evidence): Params {
  const labels = params("label").filter((label) => !label.startsWith("host="));
  return {
    ...{ time: null, focus: null, ignore: null, own: null, measure: null, search: null },
    ...(service && { service }),
    ...(route && { route: `${method} ${route}`.trim() }),
    ...(host && { label: [...labels, `host=${host}`] }),
  };
}

const TITLES: Record<string, string | undefined> = {
  compare: "Compare before and after",
  calls: "See the calls",
  errors: "See the errors",
  request: "See a request",
  lines: "See the code",
  memory: "See the memory",
  hosts: "See the host",
};

export function titleOf({ view }: Evidence): string {
  return TITLES[view] ?? "See where the time goes";
}

export function addressOf(kind: string, evidence: Evidence): Params {
  const { view, place } = evidence;
  const particulars: Record<string, Params | undefined> = {
    compare: {
      ...sideParams("base", evidence.base),
      ...sideParams("new", evidence.new),
      per: null,
      // The finding has blamed a function by comparing own code. A file has only the plain comparison.
      own: place && !isEmbedded ? 1 : null,
    },
    calls: { "call-kind": evidence.call_kind, repeated: kind === "repeated_call" ? 1 : null },
    errors: { "error-kind": evidence.error?.kind },
    request: { request: evidence.request },
    lines: { ...choose(place), line: place?.line, measure: evidence.measure },
    memory: { memory: null, "memory-by": null },
    flame: { graph: null },
  };
  return toView(view === "request" ? "routes" : view, {
    ...scopeOf(evidence),
    ...particulars[view],
  });
}
