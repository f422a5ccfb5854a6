// The course of the range, what is wrong in it, and where its time goes.
import type { JSX } from "preact";
import type { Activity, Routes, Top } from "../../api/answers";
import { useAnswer } from "../../api/useAnswer";
import { Key } from "../../parts/Bar";
import { FunctionLink, RouteLink } from "../../parts/links";
import { Loaded, sentence } from "../../parts/Notice";
import { Ranked } from "../../parts/Ranked";
import { Section } from "../../parts/Section";
import { Switch } from "../../parts/Switch";
import { href, param, requestSelector, selector, toView } from "../../state/address";
import { counted, formatAmount, formatCount, formatSeconds, percent } from "../../text/format";
import { Charts } from "./Charts";
import { Findings } from "./Findings";

const LISTED = 8;
const ORDERS = [
  ["", "Self"],
  ["total", "Total"],
] as const;

/** An estimate has a note too. */
function isEmpty({ note, losses, whole, estimated_from }: Activity): boolean {
  return !!note && !losses.length && !whole.requests && estimated_from === undefined;
}

export function Overview(): JSX.Element {
  const activity = useAnswer("activity", selector());
  const sort = param("hottest");
  const top = useAnswer("top", { ...selector(), sort, limit: LISTED });
  const routes = useAnswer("routes", { ...requestSelector(), limit: LISTED });
  return (
    <div class="sheet">
      <Loaded asked={activity} empty={(answer) => isEmpty(answer) && "No samples"}>
        {(answer) => (
          <>
            <Charts activity={answer} />
            <Losses activity={answer} />
            <Findings />
            <div class="columns">
              <Section
                title="Hottest functions"
                about={sort ? "With all that they call." : "Without what they call."}
                controls={<Switch name="hottest" title="Order" options={ORDERS} />}
              >
                <Loaded asked={top}>{(found) => <Functions top={found} byTotal={!!sort} />}</Loaded>
              </Section>
              {answer.whole.requests > 0 && (
                <Section title="Busiest routes" about="By the time of all their requests.">
                  <Loaded asked={routes}>{(found) => <BusiestRoutes routes={found} />}</Loaded>
                </Section>
              )}
            </div>
          </>
        )}
      </Loaded>
    </div>
  );
}

function Losses({ activity }: { activity: Activity }): JSX.Element {
  return (
    <ul class="losses" aria-label="Losses">
      {activity.losses.map(({ meaning, seconds, requests }) => (
        <li>
          <Key
            name="lost"
            title={`Lost ${formatAmount(seconds, activity.unit)}${requests ? ` and ${counted(requests, "request")}` : ""}`}
          />{" "}
          <span class="muted">{sentence(meaning)}</span>
        </li>
      ))}
    </ul>
  );
}

function Functions({ top, byTotal }: { top: Top; byTotal: boolean }): JSX.Element {
  const size = byTotal ? "total_seconds" : "self_seconds";
  return (
    <>
      <Ranked
        name="Hottest functions"
        rows={top.rows}
        size={(row) => row[size]}
        format={(amount) => formatAmount(amount, top.unit)}
        title={(row) => <span class="statement">{row.name}</span>}
        details={(row) => [
          percent(row[size], top.total_seconds),
          <FunctionLink place={row} measure={param("measure")} within={{ own: param("own") }} />,
        ]}
      />
      <p class="more">
        {top.rows.length === 0 && sentence(top.note)}{" "}
        <a href={href(toView("flame"))}>All {counted(top.row_count, "function")} →</a>
      </p>
    </>
  );
}

function BusiestRoutes({ routes }: { routes: Routes }): JSX.Element {
  return (
    <>
      <Ranked
        name="Busiest routes"
        rows={routes.rows}
        size={(row) => row.matching_seconds ?? row.wall_seconds}
        format={formatSeconds}
        title={(row) => <RouteLink to={row} />}
        details={(row) => [
          row.service,
          counted(row.requests, "request"),
          `p50 ${formatSeconds(row.p50_seconds)}`,
          `p95 ${formatSeconds(row.p95_seconds)}`,
          row.errors > 0 && <em>{formatCount(row.errors)} failed</em>,
        ]}
      />
      <p class="more">
        <a href={href(toView("routes"))}>All {counted(routes.row_count, "route")} →</a>
      </p>
    </>
  );
}
