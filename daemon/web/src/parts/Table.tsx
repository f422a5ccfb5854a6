// A sortable table that has only the rows in view on the page, and takes the arrow keys.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useId, useMemo, useRef, useState } from "preact/hooks";
import { go, param } from "../state/address";
import { useSize } from "./useSize";

export interface Column<Row> {
  title: string;
  hint?: string;
  /** What its figures count, if they do not say. */
  unit?: string;
  /** In pixels, where there is room. Columns without one share the rest. */
  width?: number;
  /** Without a width: the pixels that it keeps, if its texts need them. Past that the table scrolls. */
  leastWidth?: number;
  /** A number is never cut short. */
  isNumber?: boolean;
  /** Numbers sort largest first and texts from A to Z, until clicked again. */
  order: (row: Row) => number | string;
  cell: (row: Row) => ComponentChildren;
}

interface Props<Row> {
  name: string;
  rows: readonly Row[];
  columns: Column<Row>[];
  /** The title of the column to sort by at first. Without one the rows keep their order. */
  sortedBy?: string;
  /** Where the URL keeps the order, if a view has several tables. */
  sortParam?: string;
  isChosen?: (row: Row) => boolean;
  isMuted?: (row: Row) => boolean;
  onPick?: (row: Row) => void;
  onHover?: (row: Row | null) => void;
  empty?: string;
}

const ROW_HEIGHT = 26;
const SPARE_ROWS = 4;
const LEAST_WIDTH = 200;
const WIDE_CHARACTER = 8;
const MOVES: Record<string, number | undefined> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

function sorted<Row>(rows: readonly Row[], column: Column<Row> | undefined, isReversed: boolean) {
  const keyed = rows.map((row) => ({ row, key: column?.order(row) ?? 0 }));
  const direction = (typeof keyed[0]?.key === "string") === isReversed ? -1 : 1;
  keyed.sort((a, b) => (a.key < b.key ? -direction : a.key > b.key ? direction : 0));
  return { ordered: keyed.map(({ row }) => row), isAscending: direction > 0 };
}

/** Only the rows in view are on the page, so the browser cannot tell what the others need. */
function roomForText<Row>(rows: readonly Row[], column: Column<Row>): number {
  const most = column.width ?? column.leastWidth ?? LEAST_WIDTH;
  let longest = 0;
  for (let at = 0; at < rows.length && longest * WIDE_CHARACTER < most; at++) {
    const text = column.order(rows[at]);
    longest = Math.max(longest, typeof text === "string" ? text.length + 3 : 0);
  }
  return Math.min(most, longest * WIDE_CHARACTER);
}

export function Table<Row>(props: Props<Row>): JSX.Element {
  const { rows, columns, sortParam = "sort" } = props;
  const sort = param(sortParam) || (props.sortedBy ?? "");
  const sortColumn = columns.find(({ title }) => title === sort.replace(/^-/, ""));
  const { ordered, isAscending } = useMemo(
    () => sorted(rows, sortColumn, sort.startsWith("-")),
    [rows, sort],
  );
  const rooms = useMemo(
    () => columns.map((column) => (column.isNumber ? 0 : roomForText(rows, column))),
    [rows, columns.length],
  );
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const [scrolled, setScrolled] = useState(0);
  const [cursor, setCursor] = useState(0);
  const chosen = props.isChosen ? ordered.findIndex(props.isChosen) : -1;

  const moveTo = (at: number): void => {
    const element = scroller.current!;
    const top = at * ROW_HEIGHT;
    element.scrollTop = Math.max(top + 2 * ROW_HEIGHT - height, Math.min(top, element.scrollTop));
    setScrolled(element.scrollTop);
    setCursor(at);
  };
  // After the frame is painted, so that the graph in which the row was chosen does not wait.
  useEffect(() => {
    if (chosen >= 0 && height > 0) {
      moveTo(chosen);
    }
  }, [ordered[chosen], height > 0]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const move = MOVES[event.key];
    if (move) {
      event.preventDefault();
      moveTo(Math.max(0, Math.min(ordered.length - 1, cursor + move)));
    } else if (event.key === "Enter" && event.target === event.currentTarget && ordered[cursor]) {
      props.onPick?.(ordered[cursor]);
    }
  };

  const count = Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const wanted = Math.floor(scrolled / ROW_HEIGHT) - SPARE_ROWS;
  const first = Math.max(0, Math.min(wanted, ordered.length - count));
  const shown = ordered.slice(first, first + count);
  const gap = (gapRows: number) => (
    <tr aria-hidden style={{ height: `${gapRows * ROW_HEIGHT}px` }} />
  );

  return (
    <div
      ref={scroller}
      class={props.onPick ? "table picking" : "table"}
      tabIndex={-1}
      onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
    >
      <table
        role="grid"
        aria-label={props.name}
        aria-rowcount={ordered.length + 1}
        aria-activedescendant={`${id}-${cursor}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onMouseLeave={() => props.onHover?.(null)}
      >
        <thead onMouseEnter={() => props.onHover?.(null)}>
          <tr>
            {columns.map((column, at) => (
              <th
                class={column.isNumber ? "number" : undefined}
                style={{ width: column.width && `${column.width}px`, minWidth: `${rooms[at]}px` }}
                title={column.hint}
                aria-sort={
                  column !== sortColumn ? "none" : isAscending ? "ascending" : "descending"
                }
              >
                <button
                  type="button"
                  onClick={() => {
                    go({ [sortParam]: sort === column.title ? `-${sort}` : column.title });
                    moveTo(0);
                  }}
                >
                  {column.title}
                </button>
                {column.unit && <span class="unit">{column.unit}</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {gap(first)}
          {shown.map((row, at) => (
            <tr
              id={`${id}-${first + at}`}
              class={`${first + at === cursor ? "cursor" : ""} ${props.isMuted?.(row) ? "muted" : ""}`}
              aria-rowindex={first + at + 2}
              aria-selected={first + at === chosen}
              onClick={() => {
                setCursor(first + at);
                props.onPick?.(row);
              }}
              onMouseMove={() => props.onHover?.(row)}
            >
              {columns.map((column) => (
                <td class={column.isNumber ? "number" : undefined}>{column.cell(row)}</td>
              ))}
            </tr>
          ))}
          {gap(ordered.length - first - shown.length)}
        </tbody>
      </table>
      {rows.length === 0 && <p class="muted">{props.empty}</p>}
    </div>
  );
}
