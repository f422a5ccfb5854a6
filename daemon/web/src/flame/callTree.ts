// A call tree in typed arrays. Call 0 is the root, and each call comes straight before those
// inside it, so a subtree is a range of positions.
import type { Flame } from "../api/answers";
import { withNamesakesApart, type Place } from "../text/names";

export interface ProfiledFunction extends Place {
  category: string;
  package: string;
  self: number;
  total: number;
}

export interface CallTree {
  functions: ProfiledFunction[];
  /** The function that stands for the calls that the server left out, or -1 if it left none out. */
  smallCalls: number;
  /** By call. The root's function is -1. */
  function: Int32Array;
  caller: Int32Array;
  /** The first position after the call's subtree. */
  end: Int32Array;
  self: Float64Array;
  total: Float64Array;
  jit: Uint8Array;
}

export function functionsOf({ functions, quantum }: Flame): ProfiledFunction[] {
  const all = functions.name.map((name, at) => ({
    name,
    file: functions.file[at],
    line: functions.line[at],
    category: functions.category[at],
    package: functions.package[at],
    self: functions.self[at] * quantum,
    total: functions.total[at] * quantum,
  }));
  return withNamesakesApart(all);
}

/** Each call's value, with those of all the calls inside it. */
export function inclusive(caller: Int32Array, own: Float64Array): Float64Array {
  const sums = own.slice();
  for (let call = sums.length - 1; call > 0; call--) {
    sums[caller[call]] += sums[call];
  }
  return sums;
}

/** Fills in one answer's calls, from the position `first` on. */
function place(
  tree: Pick<CallTree, "function" | "caller" | "self" | "jit">,
  flame: Flame,
  positions: number[],
  first: number,
): void {
  const { function: functionOf, caller, self } = tree;
  const { depth, function: column, self: weight } = flame.calls;
  const { quantum } = flame;
  const lastAtDepth = [0];
  for (let at = 0; at < depth.length; at++) {
    const call = first + at;
    caller[call] = lastAtDepth[depth[at]];
    lastAtDepth[depth[at] + 1] = call;
    functionOf[call] = positions[column[at]];
    self[call] = weight[at] * quantum;
  }
  flame.jit_calls.forEach((at) => (tree.jit[first + at] = 1));
}

function endsOf(caller: Int32Array): Int32Array {
  const end = new Int32Array(caller.length);
  for (let call = end.length - 1; call >= 0; call--) {
    end[call] ||= call + 1;
    end[caller[call]] ||= end[call];
  }
  return end;
}

/**
 * Puts the answers' calls under one root, one answer after the other. `positions` tells, for each
 * answer, where its functions are in `functions`.
 */
export function callTreeOf(
  flames: Flame[],
  functions = functionsOf(flames[0]),
  positions = [functions.map((_, at) => at)],
): CallTree {
  const size = flames.reduce((count, flame) => count + flame.calls.depth.length, 1);
  const calls = {
    function: new Int32Array(size).fill(-1, 0, 1),
    caller: new Int32Array(size),
    self: new Float64Array(size),
    jit: new Uint8Array(size),
  };
  let first = 1;
  flames.forEach((flame, side) => {
    place(calls, flame, positions[side], first);
    first += flame.calls.depth.length;
  });
  const { caller, self } = calls;
  const smallCalls = flames.some((flame) => flame.missing_at_most > 0)
    ? functions.findLastIndex(({ name, file }) => name === "[small calls]" && !file)
    : -1;
  return { ...calls, functions, smallCalls, end: endsOf(caller), total: inclusive(caller, self) };
}

/** By call: whether one of the wanted functions is inside it. */
export function callsAbove(tree: CallTree, wanted: readonly boolean[]): Uint8Array {
  const above = new Uint8Array(tree.caller.length);
  for (let call = above.length - 1; call > 0; call--) {
    above[tree.caller[call]] |= above[call] | (wanted[tree.function[call]] ? 1 : 0);
  }
  return above;
}

export interface Bounded {
  time: number;
  /** Otherwise it is the least that it can be. */
  isExact: boolean;
}

/** The time of the stacks that have any of the wanted functions. */
export function timeInside(tree: CallTree, wanted: readonly boolean[]): Bounded {
  let [listed, unseen] = [0, 0];
  for (let call = 1; call < tree.end.length;) {
    if (tree.function[call] === tree.smallCalls) {
      unseen += tree.self[call++];
    } else if (wanted[tree.function[call]]) {
      listed += tree.total[call];
      call = tree.end[call];
    } else {
      call++;
    }
  }
  // The functions' own times include their small calls, and often settle it.
  let [selves, totals, largest] = [0, 0, 0];
  for (const { self, total } of tree.functions.filter((_, at) => wanted[at])) {
    selves += self;
    totals += total;
    largest = Math.max(largest, total);
  }
  const time = Math.max(listed, selves, largest);
  const most = Math.min(listed + unseen, totals);
  return { time, isExact: time >= most || isSameAmount(time, most) };
}

/** But for the rounding in a long sum. */
export function isSameAmount(a: number, b: number): boolean {
  return Math.abs(a - b) <= 1e-11 * Math.max(a, b);
}
