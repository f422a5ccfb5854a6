// A list of things by size, for names that are too long for a table's cell.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { formatCount, largest } from "../text/format";
import { Bar } from "./Bar";

interface Props<Row> {
  name: string;
  /** Largest first. */
  rows: readonly Row[];
  /** How many there are, if the server has left some out. */
  rowCount?: number;
  /** How many show at first. */
  first?: number;
  size: (row: Row) => number;
  format: (size: number) => string;
  title: (row: Row) => ComponentChildren;
  /** Those that are falsy are left out. */
  details: (row: Row) => ComponentChildren[];
}

/** How many rows to ask the server for. */
export const RANKED_ROWS = 200;

export function Ranked<Row>(props: Props<Row>): JSX.Element {
  const { rows, rowCount = rows.length, first = 20, size } = props;
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? rows : rows.slice(0, first);
  const most = largest(rows.map(size));
  return (
    <>
      <ol class="ranked" aria-label={props.name}>
        {shown.map((row) => (
          <li>
            <div>
              <b>{props.format(size(row))}</b>
              <Bar share={most > 0 ? size(row) / most : 0} />
            </div>
            <div>
              <h3>{props.title(row)}</h3>
              <Details of={props.details(row)} />
            </div>
          </li>
        ))}
      </ol>
      {shown.length < rows.length ? (
        <button class="quiet more" onClick={() => setWhole(true)}>
          Show {formatCount(rows.length - shown.length)} more
        </button>
      ) : (
        rowCount > rows.length && (
          <p class="muted more">
            {formatCount(rowCount - rows.length)} smaller ones are not listed.
          </p>
        )
      )}
    </>
  );
}

/** Short facts and links in a row. Those that are falsy are left out. */
export function Details({ of }: { of: ComponentChildren[] }): JSX.Element {
  return (
    <p class="details">
      {of.filter(Boolean).map((detail) => (
        <span>{detail}</span>
      ))}
    </p>
  );
}
