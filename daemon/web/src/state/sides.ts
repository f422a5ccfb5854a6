// The two sides of a comparison. Each narrows the filter bar's choice by a range, a label or both.
import { selectedRange } from "../api/range";
import { param, params, selector, type Params } from "./address";

export const SIDES = [
  ["base", "Base"],
  ["new", "New"],
] as const;

export type Side = (typeof SIDES)[number][0];

export function sideOf(side: Side): Record<"since" | "until" | "label", string> {
  const [since, until, label] = ["since", "until", "label"].map((part) => param(`${side}-${part}`));
  return { since, until, label };
}

export function rangeOfSide(side: Side, from: number, to: number): Params {
  const { since, until } = selectedRange(from, to);
  return { [`${side}-since`]: since, [`${side}-until`]: until };
}

/** As `hotframe diff` takes it. Empty if nothing is chosen. */
export function textOfSide(side: Side): string {
  const { since, until, label } = sideOf(side);
  return [until && `${since}..${until}`, label.replace(/[\\,]/g, "\\$&")].filter(Boolean).join(",");
}

export function selectorOfSide(side: Side): Params {
  const { since, until, label } = sideOf(side);
  return { ...selector(), ...(until && { since, until }), label: [...params("label"), label] };
}

/** The change of the address that makes each side the other. */
export function swappedSides(): Params {
  const as = (side: Side, other: Side) =>
    Object.entries(sideOf(other)).map(([part, value]) => [`${side}-${part}`, value] as const);
  return Object.fromEntries([...as("base", "new"), ...as("new", "base")]);
}
