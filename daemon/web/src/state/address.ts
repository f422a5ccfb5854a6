// The whole view lives in the URL's fragment, so links and the back button work.
import { computed, signal, type ReadonlySignal } from "@preact/signals";

/** Names with their values. An empty or absent value removes the name. */
export type Params = Record<string, string | number | readonly string[] | null | undefined>;

const address = signal(read());
addEventListener("popstate", () => (address.value = read()));

function read(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

// A signal for each name, so that a zoom does not draw again what only shows the filters.
const valuesByName = new Map<string, ReadonlySignal<readonly string[]>>();

function follow(name: string): ReadonlySignal<readonly string[]> {
  let last: readonly string[] = [];
  return computed(() => {
    const values = address.value.getAll(name);
    const isSame = values.length === last.length && values.every((value, at) => value === last[at]);
    return isSame ? last : (last = values);
  });
}

export function params(name: string): readonly string[] {
  if (!valuesByName.has(name)) {
    valuesByName.set(name, follow(name));
  }
  return valuesByName.get(name)!.value;
}

export function param(name: string): string {
  return params(name)[0] ?? "";
}

export function encode(change: Params, start?: URLSearchParams): string {
  const result = new URLSearchParams(start);
  for (const [name, values] of Object.entries(change)) {
    result.delete(name);
    for (const value of [values ?? []].flat().filter((value) => value !== "")) {
      result.append(name, String(value));
    }
  }
  return result.toString();
}

/** What holds only while the names in its list stay as they are. */
const DEPENDENTS = {
  estimate: ["since", "until"],
  line: ["function", "view"],
  "route-service": ["route", "service"],
};

/** A link to this view with some changes. */
export function href(change: Params): string {
  const outdated = Object.entries(DEPENDENTS)
    .filter(([, names]) => names.some((name) => name in change))
    .map(([dependent]) => [dependent, null] as const);
  return `#${encode({ ...Object.fromEntries(outdated), ...change }, address.value)}`;
}

/** Typing and the like use "replace", so that one step back undoes all of it. */
export function go(change: Params, how: "push" | "replace" = "push"): void {
  const target = href(change);
  if (target !== href({})) {
    history[`${how}State`](null, "", target);
    address.value = read();
  }
}

/** Changes to another view, without what only made sense in this one. */
export function toView(view: string, change: Params = {}): Params {
  return {
    view,
    zoom: null,
    "calls-sort": null,
    sort: null,
    request: null,
    "request-outcome": null,
    pid: null,
    ...change,
  };
}

/** The services, routes, labels and times that the filter bar chooses. */
export function scope(): Params {
  const [since, until, route] = ["since", "until", "route"].map(param);
  // A route that was picked from a list of several services brings its own.
  const service = param("service") || param("route-service");
  return { since, until, service, route, label: params("label") };
}

/** Those, the choice among their samples, what to weigh these by, and which frames to keep. */
export function selector(): Params {
  const [time, measure, own, estimate] = ["time", "measure", "own", "estimate"].map(param);
  const [focus, ignore] = ["focus", "ignore"].map(params);
  return { ...scope(), time, focus, ignore, measure, own, estimate };
}

/** Adds a pattern to those of `focus` or `ignore`. */
export function withPattern(name: "focus" | "ignore", pattern: string): Params {
  return { [name]: [...new Set([...params(name), pattern])] };
}

/** Routes and requests are always about time. */
export function requestSelector(): Params {
  return { ...selector(), measure: null, own: null };
}
