// The failed requests that were kept. Each outcome is a question of its own, so that a flood of one
// does not hide another.
import type { JSX } from "preact";
import type { RequestRow, Requests } from "../api/answers";
import { useAnswer, type Asked } from "../api/useAnswer";
import { nameOfError, RequestLink } from "../parts/links";
import { Ranked } from "../parts/Ranked";
import { requestSelector } from "../state/address";
import { formatSeconds, formatTime } from "../text/format";
import { placeOf } from "../text/names";

export const LISTED_FAILURES = 50;

export const OUTCOMES = {
  error: "Failed with an error",
  out_of_memory: "Out of memory",
  timeout: "Out of time",
  killed: "Killed",
};

export function useFailed(outcome: keyof typeof OUTCOMES): Asked<Requests> {
  return useAnswer("requests", {
    ...requestSelector(),
    time: null,
    outcome,
    limit: LISTED_FAILURES,
  });
}

export function FailedList({ name, rows }: { name: string; rows: RequestRow[] }): JSX.Element {
  return (
    <>
      <Ranked
        name={name}
        rows={rows}
        first={5}
        size={(row) => row.wall_seconds}
        format={formatSeconds}
        title={(row) => <RequestLink to={row} />}
        details={({ error, error_caller, start, service, status }) => [
          formatTime(start),
          service,
          status > 0 && `status ${status}`,
          error && `${nameOfError(error)} at ${placeOf(error_caller ?? error)}`,
        ]}
      />
      {rows.length === LISTED_FAILURES && (
        <p class="muted more">These are the {LISTED_FAILURES} slowest.</p>
      )}
    </>
  );
}
