// A tree that the server has cut, with deeper trees in the place of some of its calls.
import type { Flame } from "../api/answers";
import { encodePath, followPath, pathTo } from "./box";
import { topDown, type Branch } from "./branch";
import { callTreeOf, isSameAmount, type CallTree } from "./callTree";

export interface Grafted {
  /** As the server gave it. */
  flame: Flame;
  tree: CallTree;
  /** The same with the deeper trees in it, and its top-down graph. */
  deepened: Flame;
  deepenedTree: CallTree;
  root: Branch;
  /** The paths of the calls that have been replaced. */
  grafts: string[];
}

export function ungrafted(flame: Flame): Grafted {
  const tree = callTreeOf([flame]);
  return { flame, tree, deepened: flame, deepenedTree: tree, root: topDown(tree), grafts: [] };
}

/** The call whose own tree would show more at this zoom, or lead further along it. */
export function callToDeepen(shown: Grafted, zoom: string): Branch | null {
  const { flame, root, grafts, deepenedTree: tree } = shown;
  const reached = followPath(root, zoom);
  const box = reached.functionId === tree.smallCalls ? reached.parent : reached;
  if (!flame.cut || !box?.parent || grafts.includes(encodePath(box))) {
    return null;
  }
  const [call] = box.calls;
  if (!tree.function.subarray(call, tree.end[call]).includes(tree.smallCalls)) {
    return null;
  }
  // In most of a part, what was cut from that part is still too narrow to draw.
  const part = pathTo(box).findLast((above) => grafts.includes(encodePath(above))) ?? root;
  return encodePath(box) !== zoom || box.value < part.value / 2 ? box : null;
}

/** If so they have the same functions in the same order, but for a last one for the small calls. */
export function haveSameSamples(a: Flame, b: Flame): boolean {
  const agrees = (one: Flame, other: Flame): boolean =>
    one.functions.total.every(
      (total, at) =>
        total === 0 ||
        (one.functions.name[at] === other.functions.name[at] &&
          one.functions.file[at] === other.functions.file[at] &&
          isSameAmount(total * one.quantum, other.functions.total[at] * other.quantum) &&
          isSameAmount(
            one.functions.self[at] * one.quantum,
            other.functions.self[at] * other.quantum,
          )),
    );
  return agrees(a, b) && agrees(b, a);
}

/**
 * `deep` is of the same samples, under the box's chain of names. Null if that chain also leads to
 * other calls of the function, through namesakes of its callers.
 */
export function graft(shown: Grafted, box: Branch, deep: Flame): Grafted | null {
  const { depth, function: functionOf, self } = deep.calls;
  const from = depth.findIndex((level, at) => level === 0 && functionOf[at] === box.functionId);
  const next = depth.indexOf(0, from + 1);
  const to = next < 0 ? depth.length : next;
  const weights = self.slice(from, to);
  if (from < 0 || !isSameAmount(weights.reduce((a, b) => a + b, 0) * deep.quantum, box.value)) {
    return null;
  }
  // An answer's calls have no root before them.
  const [start, end] = [box.calls[0] - 1, shown.deepenedTree.end[box.calls[0]] - 1];
  const { calls, jit_calls: jit, quantum } = shown.deepened;
  const splice = (column: number[], inner: number[]): number[] =>
    column.slice(0, start).concat(inner, column.slice(end));
  const deepened = {
    ...shown.deepened,
    calls: {
      depth: splice(
        calls.depth,
        depth.slice(from, to).map((level) => level + calls.depth[start]),
      ),
      function: splice(calls.function, functionOf.slice(from, to)),
      self: splice(
        calls.self,
        weights.map((weight) => (weight * deep.quantum) / quantum),
      ),
    },
    jit_calls: jit
      .filter((at) => at < start)
      .concat(
        deep.jit_calls.filter((at) => from <= at && at < to).map((at) => at - from + start),
        jit.filter((at) => at >= end).map((at) => at - end + start + weights.length),
      ),
  };
  const deepenedTree = callTreeOf([deepened], shown.tree.functions);
  const path = encodePath(box);
  const grafts = [...shown.grafts.filter((other) => !other.startsWith(`${path}.`)), path];
  return { ...shown, deepened, deepenedTree, root: topDown(deepenedTree), grafts };
}
