// Statements and outbound calls: by time, or those that a request repeats.
import type { ComponentChildren, JSX } from "preact";
import type { CallRow, Calls as CallsAnswer } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import { EXACT_MEASURES, LineLink, measureOfCall, RouteLink } from "../parts/links";
import { Loaded } from "../parts/Notice";
import { Ranked, RANKED_ROWS } from "../parts/Ranked";
import { Stat } from "../parts/Stat";
import { Switch } from "../parts/Switch";
import { param, requestSelector, type Params } from "../state/address";
import { counted, formatCount, formatSeconds } from "../text/format";

export const CALL_KINDS = [
  ["sql", "SQL"],
  ["http", "HTTP"],
  ["cache", "Cache"],
] as const;

const LISTS = [
  ["", "By time"],
  ["1", "Repeated"],
] as const;

export function Calls(): JSX.Element {
  const [kind, repeated] = [param("call-kind"), param("repeated")];
  const asked = useAnswer("calls", {
    ...requestSelector(),
    time: null,
    kind,
    repeated,
    limit: RANKED_ROWS,
  });
  const nothing = repeated ? "No repeated calls" : "No calls";
  return (
    <div class="sheet">
      <div class="choices-bar">
        <Switch name="repeated" title="List" options={LISTS} />
        <Switch name="call-kind" title="Kind" options={[["", "All"], ...CALL_KINDS]} />
      </div>
      <Loaded asked={asked} empty={({ rows }) => rows.length === 0 && nothing}>
        {(answer) => <CallList answer={answer} />}
      </Loaded>
    </div>
  );
}

function CallList({ answer }: { answer: CallsAnswer }): JSX.Element {
  const { calls, requests, total_seconds, lost_seconds, rows } = answer;
  // Not by the address, since the list before stays while the next one loads.
  const areRepeated = rows[0].requests > 0;
  return (
    <section class="section">
      <dl class="stats">
        <Stat title="Time in calls" value={formatSeconds(total_seconds)} />
        <Stat title="Calls" value={formatCount(calls)} />
        {requests > 0 && <Stat title="Requests" value={formatCount(requests)} />}
        {lost_seconds > 0 && <Stat title="Lost" value={formatSeconds(lost_seconds)} />}
      </dl>
      <p class="muted">
        {areRepeated
          ? "Calls that one request makes five times or more (N+1). One call before the loop can often replace them."
          : "Every SQL statement, HTTP request and cache command, by its total time. Values are left out."}
      </p>
      <Ranked
        key={areRepeated}
        name={areRepeated ? "Repeated calls" : "Calls"}
        rows={rows}
        rowCount={answer.row_count}
        size={(row) => row.total_seconds}
        format={formatSeconds}
        title={(row) => <CallName call={row} />}
        details={(row) => (areRepeated ? repeatDetails(row) : callDetails(row))}
      />
    </section>
  );
}

export function CallName({ call }: { call: Pick<CallRow, "kind" | "name"> }): JSX.Element {
  return (
    <span class="statement" title={call.name}>
      <span class={`tag ${call.kind}`}>{call.kind}</span> <code>{call.name}</code>
    </span>
  );
}

function callerOf({ caller, kind }: CallRow, within?: Params): ComponentChildren {
  return (
    caller && (
      <>
        called at <LineLink place={caller} measure={measureOfCall(kind)} within={within} />
      </>
    )
  );
}

export function callDetails(row: CallRow, within?: Params): ComponentChildren[] {
  return [
    counted(row.calls, "call"),
    row.calls > 1 && `${formatSeconds(row.total_seconds / row.calls)} each`,
    row.most_per_request > 1 && `up to ${formatCount(row.most_per_request)} in a request`,
    row.errors > 0 && <em>{formatCount(row.errors)} failed</em>,
    row.target && `to ${row.target}`,
    callerOf(row, within),
  ];
}

function repeatDetails(row: CallRow): ComponentChildren[] {
  const usual = Math.round(row.calls / row.requests);
  return [
    <>
      <b>{formatCount(usual)} times a request</b>
      {row.most_per_request > usual && ` (${formatCount(row.most_per_request)} at most)`} on{" "}
      <RouteLink to={row} />
    </>,
    `${formatSeconds(row.total_seconds / row.requests)} a request, in ${counted(row.requests, "request")}`,
    row.loop && (
      <>
        loop at <LineLink place={row.loop} measure={EXACT_MEASURES.loop} />
      </>
    ),
    callerOf(row),
  ];
}
