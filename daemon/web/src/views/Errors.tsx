// Exceptions, warnings and fatal errors, beside the requests that failed.
import type { ComponentChildren, JSX } from "preact";
import type { ErrorPlace, ErrorRow, Errors as ErrorsAnswer, RequestRow } from "../api/answers";
import { isEmbedded } from "../api/embedded";
import { useAnswer } from "../api/useAnswer";
import { EXACT_MEASURES, LineLink, nameOfError, placeOfError } from "../parts/links";
import { RequestLink, RouteLink } from "../parts/links";
import { Loaded } from "../parts/Notice";
import { Ranked, RANKED_ROWS } from "../parts/Ranked";
import { Section } from "../parts/Section";
import { Stat } from "../parts/Stat";
import { Switch } from "../parts/Switch";
import { param, requestSelector } from "../state/address";
import { counted, formatCount, percent } from "../text/format";
import { FailedList, OUTCOMES, useFailed } from "./FailedRequests";

const KINDS = [
  ["", "All"],
  ["exception", "Exceptions"],
  ["fatal", "Fatal"],
  ["warning", "Warnings"],
  ["notice", "Notices"],
  ["deprecation", "Deprecations"],
] as const;
const NAMED_ROUTES = 3;

export function Errors(): JSX.Element {
  const kind = param("error-kind");
  // A rare error may be the cause of failures. An exported file has only the frequent ones.
  const errors = useAnswer("errors", {
    ...requestSelector(),
    time: null,
    kind,
    limit: isEmbedded ? RANKED_ROWS : 0,
  });
  const failures = (["error", "out_of_memory", "timeout", "killed"] as const).map((outcome) => ({
    title: OUTCOMES[outcome],
    asked: useFailed(outcome),
  }));
  const failed = failures.flatMap(({ asked }) => asked.answer?.rows ?? []);
  const listed = failures.filter(({ asked }) => asked.error ?? asked.answer?.rows.length);
  return (
    <div class="sheet">
      <div class="choices-bar">
        <Switch name="error-kind" title="Kind" options={KINDS} />
      </div>
      <div class="columns">
        <Loaded asked={errors} empty={({ rows }) => rows.length === 0 && "No errors"}>
          {(answer) => <ErrorList answer={answer} failed={failed} />}
        </Loaded>
        {listed.length > 0 && (
          <aside>
            {listed.map(({ title, asked }) => (
              <Section key={title} title={title}>
                <Loaded asked={asked}>
                  {({ rows }) => <FailedList name={title} rows={rows} />}
                </Loaded>
              </Section>
            ))}
          </aside>
        )}
      </div>
    </div>
  );
}

export function ErrorName({ error }: { error: ErrorPlace }): JSX.Element {
  return (
    <>
      <span class={`tag is-${error.kind}`}>{error.kind}</span> {nameOfError(error)}
    </>
  );
}

function ErrorList({ answer, failed }: { answer: ErrorsAnswer; failed: RequestRow[] }) {
  const { count, requests, failed_requests, lost_count, rows } = answer;
  const list = (title: string, about: string, listed: ErrorRow[], rowCount?: number) =>
    listed.length > 0 && (
      <Section title={title} about={about}>
        <Ranked
          name={title}
          rows={listed}
          rowCount={rowCount}
          size={(row) => row.count}
          format={formatCount}
          title={(row) => <ErrorName error={row} />}
          details={(row) => errorDetails(row, victimOf(row, failed))}
        />
      </Section>
    );
  const harmful = rows.filter((row) => row.uncaught > 0 || victimOf(row, failed));
  return (
    <>
      <dl class="stats section">
        <Stat title="Errors" value={formatCount(count)} />
        {requests > 0 && (
          <Stat
            title="Failed requests"
            value={formatCount(failed_requests)}
            detail={`${percent(failed_requests, requests)} of ${formatCount(requests)}`}
          />
        )}
        {lost_count > 0 && <Stat title="Lost" value={counted(lost_count, "error")} />}
      </dl>
      {list(
        "Causes of failures",
        `These ended a request, a job or a script.${answer.row_count > rows.length ? " Rarer ones show only in the failed requests." : ""}`,
        harmful,
      )}
      {list(
        "All errors",
        "Also those that the application got over.",
        rows.slice(0, RANKED_ROWS),
        answer.row_count,
      )}
    </>
  );
}

function victimOf({ name, cause, file, line }: ErrorRow, failed: RequestRow[]) {
  return failed.find(
    ({ error }) =>
      error?.name === name && error.cause === cause && error.file === file && error.line === line,
  );
}

function errorDetails(row: ErrorRow, victim?: RequestRow): ComponentChildren[] {
  const { file, routes } = row;
  return [
    file && <LineLink place={placeOfError(row)} measure={EXACT_MEASURES.error} />,
    row.uncaught > 0 && <em>{formatCount(row.uncaught)} uncaught</em>,
    ...routes.slice(0, NAMED_ROUTES).map((route) => (
      <>
        {formatCount(route.count)} in <RouteLink to={route} />
      </>
    )),
    routes.length > NAMED_ROUTES && `and ${counted(routes.length - NAMED_ROUTES, "more route")}`,
    victim && <RequestLink to={victim}>A request that failed of it →</RequestLink>,
  ];
}
