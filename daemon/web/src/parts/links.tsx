// Links from a figure to the code, the route or the request behind it. The exported file of one
// request has no code to lead to.
import type { ComponentChildren, JSX } from "preact";
import type { CodePlace, ErrorPlace, RequestRow, RouteCount } from "../api/answers";
import { fileIndex } from "../api/embedded";
import { href, toView, type Params } from "../state/address";
import { choose, placeOf } from "../text/names";

/** Calls and errors are counted exactly, so these find a line that no tick has fallen on. */
export const EXACT_MEASURES = {
  sql: "sql_time",
  http: "http_time",
  cache: "cache_time",
  loop: "repeated_call_time",
  error: "counted_errors",
};

export function measureOfCall(kind: string): string {
  return `${kind}_time`;
}

interface LineProps {
  place: CodePlace;
  /** One that the line has some of. Time, without it. */
  measure?: string;
  /** Other changes to the address. */
  within?: Params;
  children?: ComponentChildren;
}

export function LineLink({ place, measure, within, children }: LineProps): JSX.Element {
  if (!place.file || !place.name || fileIndex?.request) {
    return <>{children ?? placeOf(place)}</>;
  }
  const weighing = { own: null, time: null, ...within, measure };
  const target = { ...weighing, ...choose(place), line: place.line || null };
  return (
    <a href={href(toView("lines", target))} title={place.name}>
      {children ?? placeOf(place)}
    </a>
  );
}

/** Lines opens on a function's hottest line, and for a built-in one on the lines that call it. */
export function FunctionLink({ place, measure, within }: LineProps): JSX.Element {
  if (fileIndex?.request) {
    return <>{place.line > 0 && placeOf(place)}</>;
  }
  const kind = /^\[(sql|http|cache)\] /.exec(place.name)?.[1];
  if (kind) {
    const calls = { ...within, own: null, measure: null, "call-kind": kind, repeated: null };
    return <a href={href(toView("calls", calls))}>See the calls</a>;
  }
  const target = { own: null, ...within, ...choose(place), measure };
  return (
    <a href={href(toView("lines", target))}>{place.line > 0 ? placeOf(place) : "Who calls it"}</a>
  );
}

export function placeOfError({ function: name, file, line }: ErrorPlace): CodePlace {
  return { name, file, line };
}

export function nameOfError({ name, cause }: ErrorPlace): string {
  return { out_of_memory: "Out of memory", timeout: "Out of time" }[cause] ?? name;
}

type Routed = Omit<RouteCount, "count">;

export function requestLine({ method, route, service }: Routed): string {
  return route ? `${method} ${route}`.trim() : service;
}

export function RouteLink({ to }: { to: Routed }): JSX.Element {
  const { service, route } = to;
  return route ? (
    <a
      href={href(toView("routes", { route: requestLine(to), "route-service": service }))}
      title={service}
    >
      {requestLine(to)}
    </a>
  ) : (
    <>{service}</>
  );
}

interface RequestProps {
  to: RequestRow;
  children?: ComponentChildren;
}

export function RequestLink({ to, children }: RequestProps): JSX.Element {
  return <a href={href(toView("routes", { request: to.key }))}>{children ?? requestLine(to)}</a>;
}
