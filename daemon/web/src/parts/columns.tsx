// The kinds of column that several tables have.
import type { JSX } from "preact";
import { countedUnit, formatFigure, percent } from "../text/format";
import { placeOf, splitName, type Place } from "../text/names";
import type { Column } from "./Table";

/** Where room is short, the namespace gives way before the name does. */
export function FunctionName({ name, title }: { name: string; title?: string }): JSX.Element {
  const [prefix, rest] = splitName(name);
  return (
    <span class="name" title={title ?? name}>
      <span>{prefix}</span>
      <span>{rest}</span>
    </span>
  );
}

/** `keyOf` names the colour of its swatch. */
export function functionColumn<Row extends Place>(keyOf?: (row: Row) => string): Column<Row> {
  return {
    title: "Function",
    leastWidth: 130,
    order: (row) => row.name.toLowerCase(),
    cell: (row) => (
      <span class="key">
        {keyOf && <i class={`swatch ${keyOf(row)}`} />}
        <FunctionName name={row.name} title={`${row.name}\n${placeOf(row)}`.trim()} />
      </span>
    ),
  };
}

export function numberColumn<Row>(
  title: string,
  value: (row: Row) => number,
  format: (value: number) => string,
  width = 76,
): Column<Row> {
  return { title, width, isNumber: true, order: value, cell: (row) => format(value(row)) };
}

export function textColumn<Row>(
  title: string,
  value: (row: Row) => string,
  width?: number,
): Column<Row> {
  return {
    title,
    width,
    order: value,
    cell: (row) => <span title={value(row)}>{value(row)}</span>,
  };
}

/** An amount, and its share of the whole. */
export function shareColumn<Row>(
  title: string,
  value: (row: Row) => number,
  whole: number,
  unit: string,
): Column<Row> {
  return {
    title,
    unit: countedUnit(unit),
    width: 112,
    isNumber: true,
    order: value,
    cell: (row) => (
      <>
        <span>{formatFigure(value(row), unit)}</span>{" "}
        <span class="share">{percent(value(row), whole)}</span>
      </>
    ),
  };
}
