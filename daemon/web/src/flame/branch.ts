// Every kind of flame graph is a view of one call tree. A box merges some calls of one function, and
// finds its children only when it is wide enough to be drawn, so the work follows the screen's size
// and not the profile's.
import { functionKey, shortHash } from "../text/names";
import type { Box } from "./box";
import { callsAbove, type CallTree, type ProfiledFunction } from "./callTree";

interface Growth {
  tree: CallTree;
  towards: "callees" | "callers";
  /** By call: what an origin weighs. */
  weights: Float64Array;
  /** By function: scratch space for grouping, empty between uses. */
  groups: (Branch | null)[];
  /** The last answer of `callsAbove`. */
  search?: { wanted: readonly boolean[]; above: Uint8Array };
}

export class Branch implements Box<Branch> {
  readonly depth: number;
  offset = 0;
  value = 0;
  readonly calls: number[] = [];
  /** For each call, the one whose time it stands for: itself, or else where the climb began. */
  readonly origins: number[];
  private jitValue = 0;
  private found: Branch[] | null = null;

  constructor(
    private readonly growth: Growth,
    readonly parent: Branch | null,
    /** A position in the tree's functions, or -1 for the root of everything. */
    readonly functionId: number,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
    this.origins = growth.towards === "callees" ? this.calls : [];
  }

  get function(): ProfiledFunction | null {
    return this.functionId < 0 ? null : this.growth.tree.functions[this.functionId];
  }

  get label(): string {
    return this.function?.name ?? "all";
  }

  get key(): string {
    return this.function ? shortHash(functionKey(this.function)) : "";
  }

  get category(): string {
    return this.jitValue > this.value / 2 ? "jit" : (this.function?.category ?? "other");
  }

  /** The sum over the calls that it stands for. */
  sum(byCall: Float64Array): number {
    return this.origins.reduce((total, call) => total + byCall[call], 0);
  }

  /** Whether it calls one of the wanted functions, directly or through others. */
  leadsTo(wanted: readonly boolean[]): boolean {
    const { growth, parent } = this;
    if (growth.towards === "callers") {
      return parent !== null && (wanted[parent.functionId] || parent.leadsTo(wanted));
    }
    if (growth.search?.wanted !== wanted) {
      growth.search = { wanted, above: callsAbove(growth.tree, wanted) };
    }
    const { above } = growth.search;
    return this.calls.some((call) => above[call]);
  }

  add(call: number, origin: number): void {
    const weight = this.growth.weights[origin];
    this.calls.push(call);
    if (this.origins !== this.calls) {
      this.origins.push(origin);
    }
    this.value += weight;
    this.jitValue += weight * this.growth.tree.jit[call];
  }

  children(): readonly Branch[] {
    return (this.found ??= this.findChildren());
  }

  private findChildren(): Branch[] {
    const { tree, towards, groups } = this.growth;
    const children: Branch[] = [];
    const add = (call: number, origin: number): void => {
      const functionId = tree.function[call];
      let child = groups[functionId];
      if (!child) {
        children.push((child = groups[functionId] = new Branch(this.growth, this, functionId)));
      }
      child.add(call, origin);
    };
    for (let at = 0; at < this.calls.length; at++) {
      const call = this.calls[at];
      if (towards === "callees") {
        for (let callee = call + 1; callee < tree.end[call]; callee = tree.end[callee]) {
          add(callee, callee);
        }
      } else if (this.functionId < 0) {
        add(call, call);
      } else if (tree.caller[call] > 0) {
        add(tree.caller[call], this.origins[at]);
      }
    }
    if (towards === "callers" && this.functionId < 0 && tree.smallCalls >= 0) {
      this.addSmallCalls(children);
    }
    children.sort((a, b) => b.value - a.value || (a.label < b.label ? -1 : 1));
    let offset = this.offset;
    for (const child of children) {
      groups[child.functionId] = null;
      child.offset = offset;
      offset += child.value;
    }
    return children;
  }

  /** Gives each function the self time that it has in calls that the tree lacks. */
  private addSmallCalls(leaves: Branch[]): void {
    const { tree, groups } = this.growth;
    tree.functions.forEach(({ self }, functionId) => {
      if (self > 0) {
        const leaf = groups[functionId] ?? new Branch(this.growth, this, functionId);
        if (groups[functionId]) {
          leaf.jitValue *= self / leaf.value;
        } else {
          leaves.push(leaf);
        }
        leaf.value = self;
      }
    });
  }
}

function grow(growth: Omit<Growth, "groups">, calls: number[]): Branch {
  const groups = growth.tree.functions.map(() => null);
  const root = new Branch({ ...growth, groups }, null, -1);
  calls.forEach((call) => root.add(call, call));
  return root;
}

export function topDown(tree: CallTree): Branch {
  return grow({ tree, towards: "callees", weights: tree.total }, [0]);
}

/** From where the time was spent, up through the callers. In a cut tree, those may lack some. */
export function inverted(tree: CallTree): Branch {
  const leaves: number[] = [];
  tree.self.forEach(
    (self, call) => self > 0 && tree.function[call] !== tree.smallCalls && leaves.push(call),
  );
  const root = grow({ tree, towards: "callers", weights: tree.self }, leaves);
  root.value = tree.total[0];
  return root;
}
