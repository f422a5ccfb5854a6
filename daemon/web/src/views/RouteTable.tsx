import type { JSX } from "preact";
import type { RouteRow } from "../api/answers";
import { StateBar } from "../parts/Bar";
import { numberColumn, textColumn } from "../parts/columns";
import { Table, type Column } from "../parts/Table";
import { go, param, scope, toView } from "../state/address";
import { formatCount, formatPeak, formatSeconds, largest } from "../text/format";

interface Props {
  rows: RouteRow[];
  empty?: string;
}

/** As the filter takes it. Without its method, a route stands for all of them. */
const nameOf = ({ method, route }: RouteRow): string =>
  method && route ? `${method} ${route}` : route;

export function RouteTable({ rows, empty }: Props): JSX.Element {
  const time = (title: string, value: (row: RouteRow) => number, width?: number) =>
    numberColumn(title, value, formatSeconds, width);
  const most = largest(rows.map((row) => row.wall_seconds));
  const hasServices = rows.some(({ service }) => service !== rows[0].service);
  const chosenService = scope().service as string;
  const columns: (Column<RouteRow> | false)[] = [
    textColumn("Route", (row) => row.route),
    rows.some(({ method }) => method !== rows[0].method) &&
      textColumn("Method", (row) => row.method, 72),
    textColumn("Service", (row) => row.service, 130),
    numberColumn("Requests", (row) => row.requests, formatCount, 84),
    numberColumn("Failed", (row) => row.errors, formatCount, 64),
    time("p50", (row) => row.p50_seconds),
    time("p95", (row) => row.p95_seconds),
    time("p99", (row) => row.p99_seconds),
    time("Max", (row) => row.max_seconds),
    numberColumn("Memory", (row) => row.peak_memory_bytes, formatPeak),

    rows.some((row) => row.sql_count > 0) && {
      ...numberColumn("Queries", (row) => Math.round(row.sql_count / row.requests), formatCount),
      hint: "SQL statements in a request",
    },
    rows.some((row) => row.matching_seconds !== null) && {
      ...time("Matching", (row) => (row.matching_seconds ?? 0) / row.requests, 88),
      hint: "The time of a request that the filters match",
    },
    { ...time("Total", (row) => row.wall_seconds), hint: "Of all its requests" },
    {
      title: "By state",
      width: 180,
      order: (row) => row.cpu_seconds / row.wall_seconds,
      cell: (row) => <StateBar states={row} whole={most} />,
    },
  ];
  return (
    <Table<RouteRow>
      name="Routes"
      rows={rows}
      columns={columns.filter((column) => column !== false)}
      sortedBy={rows[0]?.matching_seconds === null ? "Total" : undefined}
      sortParam="route-sort"
      isChosen={(row) =>
        [row.route, nameOf(row)].includes(param("route")) &&
        [row.service, ""].includes(chosenService)
      }
      onPick={(row) =>
        go(
          toView("routes", {
            route: nameOf(row),
            "route-service": hasServices ? row.service : null,
          }),
        )
      }
      empty={empty}
    />
  );
}
