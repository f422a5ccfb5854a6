// Routes with their latency, and the requests that were kept.
import type { JSX } from "preact";
import type { RequestRow } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import { Bar, Legend, STATES } from "../parts/Bar";
import { numberColumn, textColumn } from "../parts/columns";
import { useDownloads } from "../parts/Downloads";
import { Loaded, sentence } from "../parts/Notice";
import { Switch } from "../parts/Switch";
import { Table, type Column } from "../parts/Table";
import { go, href, param, requestSelector, toView } from "../state/address";
import { counted, formatPeak, formatSeconds, formatTime, largest } from "../text/format";
import { placeOf } from "../text/names";
import { LISTED_FAILURES } from "./FailedRequests";
import { RequestView, statusOf } from "./request/RequestView";
import { RouteTable } from "./RouteTable";

const LISTED_REQUESTS = 500;
const KINDS = [
  ["", "Slowest"],
  ["error", "Failed"],
  ["out_of_memory", "No memory"],
  ["timeout", "Timeout"],
  ["killed", "Killed"],
] as const;

export function Routes(): JSX.Element {
  return param("request") ? <RequestView id={param("request")} /> : <RouteList />;
}

function RouteList(): JSX.Element {
  // The list keeps the other routes, and the other services, while one route is chosen.
  const listed = { ...requestSelector(), route: null, service: param("service") };
  const routes = useAnswer("routes", { ...listed, limit: 0 });
  // A failure may be quick, so each kind is a question of its own.
  const outcome = param("request-outcome");
  const limit = outcome ? LISTED_FAILURES : LISTED_REQUESTS;
  const requests = useAnswer("requests", { ...requestSelector(), outcome, limit });
  const route = param("route");
  useDownloads([[route ? "This route" : "The chosen samples", requestSelector()]]);
  return (
    <Loaded asked={routes} empty={({ rows }) => rows.length === 0 && "No requests"}>
      {({ rows, lost_requests }) => (
        <div class="panes stacked">
          <section class="pane fitted" style={{ "--rows": rows.length }}>
            <div class="toolbar">
              <h2>Routes</h2>
              {lost_requests > 0 && (
                <span class="muted">
                  {counted(lost_requests, "more request")} could not be counted
                </span>
              )}
              <span class="spacer" />
              <Legend keys={STATES} />
            </div>
            <RouteTable rows={rows} />
          </section>
          <section class="pane">
            <div class="toolbar">
              <h2 class="clipped">Kept requests{route && ` of ${route}`}</h2>
              <Switch name="request-outcome" title="Outcome" options={KINDS} />
              <span class="spacer" />
              {route && <a href={href(toView("flame"))}>Flame graph of this route →</a>}
            </div>
            <Loaded asked={requests}>
              {({ rows: kept, note }) => (
                <>
                  {!requests.loading && kept.length === limit && (
                    <p class="hint">
                      These are the {limit} slowest, and only these are sorted. For others, choose
                      an outcome, a route or a shorter range.
                    </p>
                  )}
                  <RequestTable rows={kept} empty={sentence(note)} />
                </>
              )}
            </Loaded>
          </section>
        </div>
      )}
    </Loaded>
  );
}

function failureOf({ error, error_caller }: RequestRow): string {
  const place = error && placeOf(error_caller ?? error);
  return error ? error.name + (place ? ` at ${place}` : "") : "";
}

function RequestTable({ rows, empty }: { rows: RequestRow[]; empty: string }): JSX.Element {
  const slowest = largest(rows.map((row) => row.wall_seconds));
  const failures: Column<RequestRow>[] = rows.some(({ error }) => error)
    ? [textColumn("Failed with", failureOf)]
    : [];
  return (
    <Table<RequestRow>
      name="Requests"
      rows={rows}
      sortedBy="Took"
      columns={[
        textColumn("Request", (row) => `${row.method} ${row.route}`.trim()),
        numberColumn("Took", (row) => row.wall_seconds, formatSeconds),
        { ...textColumn("Status", statusOf, 76), isNumber: true },
        ...failures,
        numberColumn("Memory", (row) => row.peak_memory_bytes, formatPeak),
        numberColumn("CPU", (row) => row.cpu_seconds, formatSeconds),
        numberColumn("Began", (row) => row.start, formatTime, 100),
        textColumn("Host", (row) => row.labels.host ?? "", 130),
        textColumn("Id", (row) => row.id, 160),
        {
          title: "Of the slowest",
          width: 180,
          order: (row) => row.wall_seconds,
          cell: (row) => <Bar share={row.wall_seconds / slowest} />,
        },
      ]}
      onPick={(row) => go(toView("routes", { request: row.key }))}
      empty={empty}
    />
  );
}
