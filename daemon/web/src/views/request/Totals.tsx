// A request's totals, which show what is spread too thinly over its timeline to be seen there.
import type { JSX } from "preact";
import type { Timeline } from "../../api/answers";
import { EXACT_MEASURES, FunctionLink, LineLink, placeOfError } from "../../parts/links";
import { Ranked } from "../../parts/Ranked";
import { Section } from "../../parts/Section";
import { formatCount, formatSeconds, percent } from "../../text/format";
import { callDetails, CallName } from "../Calls";
import { ErrorName } from "../Errors";
import { scopeAround } from "./scope";

const FIRST = 5;

export function Totals({ request }: { request: Timeline }): JSX.Element {
  const { calls, errors, sampled_seconds } = request;
  const functions = request.functions.filter((row) => row.self_seconds > 0);
  const within = scopeAround(request);
  return (
    <>
      {functions.length > 0 && (
        <Section title="Time by function">
          <Ranked
            name="Time by function"
            rows={functions}
            first={FIRST}
            size={(row) => row.self_seconds}
            format={formatSeconds}
            title={(row) => <span class="statement">{row.name}</span>}
            details={(row) => [
              percent(row.self_seconds, sampled_seconds),
              row.total_seconds > row.self_seconds &&
                `${formatSeconds(row.total_seconds)} with what it calls`,
              <FunctionLink place={row} within={within} />,
            ]}
          />
        </Section>
      )}
      {calls.length > 0 && (
        <Section title="Time by call">
          <Ranked
            name="Time by call"
            rows={calls}
            first={FIRST}
            size={(row) => row.total_seconds}
            format={formatSeconds}
            title={(row) => <CallName call={row} />}
            details={(row) => callDetails({ ...row, most_per_request: 0 }, within)}
          />
        </Section>
      )}
      {errors.length > 0 && (
        <Section title="Its errors">
          <Ranked
            name="Its errors"
            rows={errors.toSorted((a, b) => b.count - a.count)}
            first={FIRST}
            size={(row) => row.count}
            format={formatCount}
            title={(row) => <ErrorName error={row} />}
            details={(row) => [
              <LineLink place={placeOfError(row)} measure={EXACT_MEASURES.error} within={within} />,
              `first at ${formatSeconds(row.start_seconds)}`,
            ]}
          />
        </Section>
      )}
    </>
  );
}
