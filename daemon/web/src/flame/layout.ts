// Where the boxes are on the screen at one zoom.
import { pathTo, type Box } from "./box";

export const ROW_HEIGHT = 19;
const NARROWEST_PIXELS = 2;

export interface Placed<B> {
  /** Null for a run of boxes that are each too narrow to draw. */
  box: B | null;
  left: number;
  right: number;
}

/** By depth, each from left to right. The zoomed box and those it stands on fill the width. */
export function layOut<B extends Box<B>>(zoomed: B, width: number): Placed<B>[][] {
  const rows: Placed<B>[][] = pathTo(zoomed).map((box) => [{ box, left: 0, right: width }]);
  const scale = zoomed.value > 0 ? width / zoomed.value : 0;
  for (;;) {
    const row: Placed<B>[] = [];
    for (const { box } of rows[rows.length - 1]) {
      let narrow: Placed<B> | null = null;
      for (const child of box?.children() ?? []) {
        const left = (child.offset - zoomed.offset) * scale;
        const right = left + child.value * scale;
        if (right - left >= NARROWEST_PIXELS) {
          row.push({ box: child, left, right });
          narrow = null;
        } else if (narrow && left - narrow.right < 1) {
          narrow.right = right;
        } else {
          row.push((narrow = { box: null, left, right }));
        }
      }
    }
    if (row.length === 0) {
      return rows;
    }
    rows.push(row);
  }
}

export function boxAt<B>(rows: Placed<B>[][], depth: number, x: number): B | null {
  return rows[depth]?.find(({ left, right }) => left <= x && x < right)?.box ?? null;
}

/** The drawn box that an arrow key leads to. */
export function neighbour<B extends Box<B>>(rows: Placed<B>[][], from: B, key: string): B {
  const drawn = (depth: number): B[] => (rows[depth] ?? []).flatMap(({ box }) => box ?? []);
  if (key === "ArrowLeft" || key === "ArrowRight") {
    const row = drawn(from.depth);
    return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)] ?? from;
  }
  if (key === "ArrowDown") {
    return drawn(from.depth + 1).find((box) => box.parent === from) ?? from;
  }
  return from.parent ?? from;
}
