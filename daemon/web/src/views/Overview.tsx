// Time by state over the range, with the hottest functions and routes.
import type { JSX } from "preact";
import type { Activity, Top, TopRow } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import { ActivityChart, hasTimes, isWorthAChart } from "../parts/ActivityChart";
import { Key, STATES } from "../parts/Bar";
import { functionColumn, shareColumn } from "../parts/columns";
import { Loaded, sentence } from "../parts/Notice";
import { Stat } from "../parts/Stat";
import { Table } from "../parts/Table";
import { go, href, requestSelector, selector, toView } from "../state/address";
import { counted, formatAmount, formatCount, formatSeconds, percent, sum } from "../text/format";
import { choose } from "../text/names";
import { RouteTable } from "./RouteTable";

/** An estimate has a note too. */
function isEmpty({ note, losses, estimated_from }: Activity): boolean {
  return !!note && !losses.length && estimated_from === undefined;
}

export function Overview(): JSX.Element {
  const activity = useAnswer("activity", selector());
  const top = useAnswer("top", { ...selector(), limit: 100 });
  const routes = useAnswer("routes", { ...requestSelector(), limit: 100 });
  return (
    <Loaded asked={activity} empty={(answer) => isEmpty(answer) && "No samples"}>
      {(answer) => (
        <>
          <section class="overview">
            <Totals activity={answer} />
            {isWorthAChart(answer) && (
              <>
                <div class="caption">
                  <h2>{answer.unit === "seconds" ? "Busy threads" : `${answer.unit} a second`}</h2>
                  <span class="muted">Drag to select a range</span>
                </div>
                <ActivityChart
                  name="Time by state"
                  activity={answer}
                  isTall
                  onSelect={(since, until) => go({ since, until })}
                />
              </>
            )}
            <Losses activity={answer} />
          </section>
          <div class="panes">
            <section class="pane">
              <div class="toolbar">
                <h2>Hottest functions</h2>
                <span class="spacer" />
                <a href={href(toView("flame"))}>Flame graph →</a>
              </div>
              <Loaded asked={top}>{(hottest) => <HottestFunctions top={hottest} />}</Loaded>
            </section>
            <section class="pane">
              <div class="toolbar">
                <h2>Busiest routes</h2>
                <span class="spacer" />
                <a href={href(toView("routes"))}>All routes →</a>
              </div>
              <Loaded asked={routes}>
                {({ rows, note }) => <RouteTable rows={rows} empty={sentence(note)} isBrief />}
              </Loaded>
            </section>
          </div>
        </>
      )}
    </Loaded>
  );
}

function Totals({ activity }: { activity: Activity }): JSX.Element {
  const { steps, unit } = activity;
  const sampled = sum(STATES.map(([state]) => sum(steps[state])));
  const lost = sum(steps.lost);
  const hasStates = unit === "seconds" && hasTimes(activity);
  return (
    <dl class="stats">
      <Stat title="Sampled" value={formatAmount(sampled, unit)} />
      {hasStates &&
        STATES.map(([state, title]) => (
          <Stat
            title={<Key name={state} title={title} />}
            value={formatSeconds(sum(steps[state]))}
            detail={percent(sum(steps[state]), sampled)}
          />
        ))}
      {lost > 0 && (
        <Stat title={<Key name="lost" title="Lost" />} value={formatAmount(lost, unit)} />
      )}
      {sum(steps.requests) > 0 && (
        <Stat title="Requests" value={formatCount(sum(steps.requests))} />
      )}
    </dl>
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

function HottestFunctions({ top }: { top: Top }): JSX.Element {
  return (
    <Table<TopRow>
      name="Hottest functions"
      rows={top.rows}
      sortedBy="Self"
      columns={[
        functionColumn(),
        shareColumn("Self", (row) => row.self_seconds, top.total_seconds, top.unit),
        shareColumn("Total", (row) => row.total_seconds, top.total_seconds, top.unit),
      ]}
      onPick={(row) => go(toView("flame", { ...choose(row), graph: "callers" }))}
      empty={sentence(top.note)}
    />
  );
}
