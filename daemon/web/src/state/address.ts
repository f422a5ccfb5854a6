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

/** A link to this view with some changes. An estimate is chosen for one range at a time. */
export function href(change: Params): string {
  const isNewRange = "since" in change || "until" in change;
  return `#${encode(isNewRange ? { estimate: null, ...change } : change, address.value)}`;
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
    pid: null,
    ...change,
  };
}

/** The services, routes, labels and times that the filter bar chooses. */
export function scope(): Params {
  const [since, until, service, route] = ["since", "until", "service", "route"].map(param);
  return { since, until, service, route, label: params("label") };
}

/** Those, the choice among their samples, what to weigh these by, and which frames to keep. */
export function selector(): Params {
  const [time, focus, ignore, measure] = ["time", "focus", "ignore", "measure"].map(param);
  return {
    ...scope(),
    time,
    focus,
    ignore,
    measure,
    own: param("own"),
    estimate: param("estimate"),
  };
}

/** Routes and requests are always about time. */
export function requestSelector(): Params {
  return { ...selector(), measure: null, own: null };
}
