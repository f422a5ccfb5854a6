// The sorts of code of daemon/profile/category.h, and their colours.
import { colour, mix } from "../state/theme";
import { hashOf, type FunctionRef } from "../text/names";
import type { Branch } from "./branch";
import type { CallTree, ProfiledFunction } from "./callTree";

/** One way to colour a tree. A key names a colour of style/colours.css. */
export interface Colouring {
  fill: (box: Branch) => string;
  keyOf: (each: ProfiledFunction) => string;
  legend: [key: string, title: string][];
}

export const CATEGORIES: Record<string, string> = {
  application: "Application",
  vendor: "Vendor",
  internal: "Internal",
  jit: "JIT",
  native: "Native",
  gc: "Garbage collection",
  compile: "Compilation",
  other: "Other",
};

const TINTS = [0, 0.33, 0.67, 1];
const PALENESSES = [0, 0.16, 0.32];

/**
 * Functions of one file share a tint, which shows where a stack passes from one to the next. Their
 * names make them paler or stronger. So a function looks the same wherever it is.
 */
function categoryFill(tree: CallTree): (box: Branch) => string {
  const shadesOf = (name: string): string[] =>
    TINTS.map((share) => mix(colour(name), colour(`${name}-tint`) || colour(name), share)).flatMap(
      (tinted) => PALENESSES.map((share) => mix(tinted, colour("light-ink"), share)),
    );
  const shades = new Map(Object.keys(CATEGORIES).map((name) => [name, shadesOf(name)]));
  const other = shades.get("other")!;
  const pick = (text: string, choices: number[]): number => (hashOf(text) >>> 8) % choices.length;
  const shadeOf = ({ name, file }: FunctionRef): number =>
    file ? pick(file, TINTS) * PALENESSES.length + pick(name, PALENESSES) : 0;
  const known: (number | undefined)[] = tree.functions.map(() => undefined);
  return (box) => {
    const shade = box.function ? (known[box.functionId] ??= shadeOf(box.function)) : 0;
    return (shades.get(box.category) ?? other)[shade];
  };
}

/** Those that the tree has, in the legend's order. */
function categoriesIn(tree: CallTree): [name: string, title: string][] {
  const present = new Set(tree.functions.map(({ category }) => category));
  if (tree.jit.includes(1)) {
    present.add("jit");
  }
  return Object.entries(CATEGORIES).filter(([name]) => present.has(name));
}

export function byCategory(tree: CallTree): Colouring {
  return { fill: categoryFill(tree), keyOf: (each) => each.category, legend: categoriesIn(tree) };
}
