import type { FunctionComponent } from "preact";
import { fileIndex } from "../api/embedded";
import { EXACT_MEASURES } from "../parts/links";
import { param, toView, type Params } from "../state/address";
import { Calls } from "./Calls";
import { Compare } from "./Compare";
import { Errors } from "./Errors";
import { FlameView } from "./FlameView";
import { Hosts } from "./Hosts";
import { LinesView } from "./LinesView";
import { Live } from "./Live";
import { Memory } from "./Memory";
import { Overview } from "./overview/Overview";
import { Routes } from "./Routes";

export interface View {
  name: string;
  title: string;
  Component: FunctionComponent;
}

export const VIEWS: View[] = [
  { name: "overview", title: "Overview", Component: Overview },
  { name: "routes", title: "Routes", Component: Routes },
  { name: "calls", title: "Calls", Component: Calls },
  { name: "errors", title: "Errors", Component: Errors },
  { name: "memory", title: "Memory", Component: Memory },
  { name: "flame", title: "Flame graph", Component: FlameView },
  { name: "lines", title: "Lines", Component: LinesView },
  { name: "compare", title: "Compare", Component: Compare },
  { name: "live", title: "Live", Component: Live },
  { name: "hosts", title: "Hosts", Component: Hosts },
];

/** An exported file has no running processes, and only the comparisons of its findings. */
export function isOffered({ name }: View): boolean {
  return !fileIndex || (!fileIndex.request && name !== "live" && name !== "compare");
}

export function currentView(): View {
  return VIEWS.find(({ name }) => name === param("view")) ?? VIEWS[0];
}

/** A measure that a link chose, only to find its line, does not follow the user to other views. */
export function toTab({ name }: View): Params {
  const wasOfLink = Object.values(EXACT_MEASURES).includes(param("measure"));
  return toView(name, wasOfLink ? { measure: null } : {});
}
