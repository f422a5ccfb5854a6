// Two call trees as one, for the differential flame graph.
import type { Flame, FlameDiff } from "../api/answers";
import { colour, mix } from "../state/theme";
import { functionKey } from "../text/names";
import type { Branch } from "./branch";
import { callTreeOf, functionsOf, inclusive } from "./callTree";
import type { CallTree, ProfiledFunction } from "./callTree";

export interface Difference {
  /** A box is as wide as both sides together, so that what was removed is still there. */
  tree: CallTree;
  /** By call, with all that is inside it. */
  base: Float64Array;
  /** The same for the change, leaving out the functions whose change is noise. */
  realChange: Float64Array;
  /** By call that only one side lists: the most that the other side's small calls can hide of it. */
  hidden: Float64Array;
}

function hiddenIn(tree: CallTree, flames: Flame[], firstNew: number): Float64Array {
  const size = tree.self.length;
  const hidden = new Float64Array(size);
  if (tree.smallCalls < 0) {
    return hidden;
  }
  // A call and its like on the other side have one box, which has the number of the first of them.
  const boxOf = new Int32Array(size);
  const boxes = new Map<number, number>();
  const sides = flames.map((flame) => ({
    lists: new Uint8Array(size).fill(1, 0, 1),
    small: new Float64Array(size),
    most: flame.missing_at_most * flame.quantum,
  }));
  for (let call = 1; call < size; call++) {
    const above = boxOf[tree.caller[call]];
    const key = above * tree.functions.length + tree.function[call];
    boxes.set(key, (boxOf[call] = boxes.get(key) ?? call));
    const own = sides[call < firstNew ? 0 : 1];
    own.lists[boxOf[call]] = 1;
    own.small[above] += tree.function[call] === tree.smallCalls ? tree.self[call] : 0;
  }
  for (let call = 1; call < size; call++) {
    const other = sides[call < firstNew ? 1 : 0];
    const caller = tree.caller[call];
    if (!other.lists[boxOf[call]]) {
      hidden[call] = other.lists[boxOf[caller]]
        ? Math.min(other.small[boxOf[caller]], other.most)
        : hidden[caller];
    }
  }
  return hidden;
}

export function differenceOf(answer: FlameDiff): Difference {
  // A function has a row for each service that runs it.
  const real = new Set<string>();
  const renamed = new Map<string, string>();
  for (const row of answer.rows) {
    if (row.verdict !== "noise") {
      real.add(functionKey(row));
    }
    renamed.set(functionKey({ name: row.base_name, file: row.file }), row.name);
  }

  const functions: ProfiledFunction[] = [];
  const known = new Map<string, number>();
  const positionsOf = (flame: Flame): number[] =>
    functionsOf(flame).map((apart, at) => {
      // Lines move between the sides, so here functions of one name in one file are one.
      const found = { ...apart, file: flame.functions.file[at] };
      // A closure is named after its line, which may have moved.
      const name = (flame === answer.base_flame && renamed.get(functionKey(found))) || found.name;
      const key = functionKey({ name, file: found.file });
      if (!known.has(key)) {
        known.set(key, functions.push({ ...found, name }) - 1);
      }
      return known.get(key)!;
    });
  const flames = [answer.base_flame, answer.new_flame];
  const tree = callTreeOf(flames, functions, flames.map(positionsOf));

  const changed = functions.map((f) => real.has(functionKey(f)));
  const firstNew = 1 + answer.base_flame.calls.depth.length;
  const hidden = hiddenIn(tree, flames, firstNew);
  const counts = new Uint8Array(tree.self.length);
  const realChange = tree.self.map((self, call) => {
    const id = tree.function[call];
    // The two sides' small calls are not the same calls.
    if (id === tree.smallCalls) {
      return 0;
    }
    // The time of an internal function is judged with its caller's.
    const borrows = call > 0 && !functions[id].file && counts[tree.caller[call]];
    counts[call] = changed[id] || borrows ? 1 : 0;
    const certain = hidden[call] > 0 ? Math.max(0, 1 - hidden[call] / tree.total[call]) : 1;
    return counts[call] * certain * (call < firstNew ? -self : self);
  });
  const base = tree.self.map((self, call) => (call < firstNew ? self : 0));
  return {
    tree,
    base: inclusive(tree.caller, base),
    realChange: inclusive(tree.caller, realChange),
    hidden,
  };
}

const STRENGTHS = [0.35, 0.55, 0.78, 1];
/** The changes, as shares of a box's mean time, from which each strength is used. */
const THRESHOLDS = [0.02, 0.1, 0.25, 0.6];

export function differenceFill({ realChange }: Difference): (box: Branch) => string {
  const [noise, surface] = [colour("noise"), colour("surface")];
  const [slower, faster] = ["slower", "faster"].map((name) =>
    STRENGTHS.map((strength) => mix(surface, colour(name), strength)),
  );
  return (box) => {
    const share = (2 * box.sum(realChange)) / box.value;
    const level = THRESHOLDS.findLastIndex((threshold) => Math.abs(share) >= threshold);
    return level < 0 ? noise : (share > 0 ? slower : faster)[level];
  };
}
