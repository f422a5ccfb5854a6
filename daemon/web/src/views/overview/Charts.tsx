// The course of a range in five small charts, each under its figure for the whole range.
import type { ComponentChildren, JSX } from "preact";
import type { Activity, Deploy } from "../../api/answers";
import { isEmbedded } from "../../api/embedded";
import { selectedRange } from "../../api/range";
import { useAnswer } from "../../api/useAnswer";
import { hasTimes, isWorthAChart, stackedStates, StepTip } from "../../parts/ActivityChart";
import { Key, STATES } from "../../parts/Bar";
import { sentence } from "../../parts/Notice";
import { Stat } from "../../parts/Stat";
import { ratesOf, TimeChart, timeOfStep, useRangeBrush, type Series } from "../../parts/TimeChart";
import type { Fact } from "../../parts/Tip";
import { go, scope } from "../../state/address";
import { formatAmount, formatCount, formatPeak, formatSeconds } from "../../text/format";
import { formatTime, largest, percent, sum } from "../../text/format";

const PERCENTILES = ["p50", "p95", "p99"] as const;
const NAMED_DEPLOYS = 3;

/** A round level needs no zeros after its point. */
const brief = (text: string): string => text.replace(/\.0+(?!\d)/, "");
const plain = (level: number): string => String(Number(level.toPrecision(3)));

export function Charts({ activity }: { activity: Activity }): JSX.Element {
  const { steps, whole, unit } = activity;
  const releases = useAnswer("releases", scope());
  const deploys = releases.answer?.deploys ?? [];
  const brush = useRangeBrush(activity, (since, until) => go(selectedRange(since, until)));
  const tile = (
    name: string,
    [headline, ...others]: ComponentChildren[],
    series: Series[],
    scale: (level: number) => string,
  ): JSX.Element => (
    <div class="tile">
      <dl class="stats">{headline}</dl>
      {isWorthAChart(activity) && (
        <TimeChart
          moments={deploys.map(({ time }) => time)}
          {...{ name, activity, series, brush, scale }}
        />
      )}
      <dl class="stats small">{others}</dl>
    </div>
  );
  const isTime = unit === "seconds";
  const hasRequests = whole.requests > 0;
  return (
    <section class="section" aria-label="Charts">
      <div class="tiles">
        {hasRequests && (
          <>
            {tile(
              "Requests",
              [<Stat title="Requests" value={formatCount(whole.requests)} />],
              [{ name: "requests", levels: ratesOf(activity, steps.requests) }],
              (level) => `${plain(level)}/s`,
            )}
            {tile(
              "Response time",
              [
                <Stat
                  title="Response time"
                  value={formatSeconds(whole.p95_seconds)}
                  detail="at p95"
                />,
                ...PERCENTILES.map((name) => (
                  <Stat
                    title={<Key name={name} title={name} />}
                    value={formatSeconds(whole[`${name}_seconds`])}
                  />
                )),
              ],
              PERCENTILES.map((name) => ({
                name,
                levels: steps[`${name}_seconds`],
                isLine: true,
              })).reverse(),
              (level) => brief(formatSeconds(level)),
            )}
            {tile(
              "Failed requests",
              [
                <Stat
                  title="Failed"
                  value={formatCount(whole.failed)}
                  detail={whole.failed > 0 ? percent(whole.failed, whole.requests) : ""}
                />,
              ],
              [{ name: "failed", levels: ratesOf(activity, steps.failed) }],
              (level) => `${plain(level)}/s`,
            )}
          </>
        )}
        {tile(
          isTime ? "Time by state" : "The measure",
          timeStats(activity),
          stackedStates(activity),
          (level) =>
            activity.is_level
              ? ""
              : isTime
                ? `${plain(level)} thread${level === 1 ? "" : "s"}`
                : `${brief(formatAmount(level, unit))}/s`,
        )}
        {hasRequests &&
          tile(
            "Memory",
            [<Stat title="Memory" value={formatPeak(whole.peak_memory_bytes)} detail="at most" />],
            [{ name: "memory", levels: steps.peak_memory_bytes }],
            (level) => brief(formatPeak(level)),
          )}
      </div>
      <StepTip
        activity={activity}
        brush={brush}
        more={(first, end) => stepFacts(activity, deploys, first, end)}
      />
      <p class="details">
        {deploys.slice(-NAMED_DEPLOYS).map(({ time, service, release }) => (
          <span class="deploy">
            Deploy at {formatTime(time)}: {service} {release}
          </span>
        ))}
        {deploys.length > NAMED_DEPLOYS && (
          <span>and {deploys.length - NAMED_DEPLOYS} earlier</span>
        )}
        {releases.error && <em>Deploys are not marked. {sentence(releases.error)}</em>}
        <span class="spacer" />
        {isWorthAChart(activity) && !isEmbedded && <span>Drag over a chart to choose a range</span>}
      </p>
    </section>
  );
}

function timeStats(activity: Activity): JSX.Element[] {
  const { steps, unit } = activity;
  const sampled = sum(STATES.map(([state]) => sum(steps[state])));
  const states = unit === "seconds" && hasTimes(activity) ? STATES : [];
  const lost = sum(steps.lost) > 0 ? ([["lost", "Lost"]] as const) : [];
  return [
    <Stat
      title={activity.is_level ? "On average" : "Sampled"}
      value={formatAmount(sampled, unit)}
    />,
    ...[...states, ...lost].map(([name, title]) => (
      <Stat
        title={<Key name={name} title={title} />}
        value={formatAmount(sum(steps[name]), unit)}
      />
    )),
  ];
}

/** Percentiles do not add up, so several steps have none. */
function stepFacts(activity: Activity, deploys: Deploy[], first: number, end: number): Fact[] {
  const { steps } = activity;
  const [since, until] = [first, end].map((step) => timeOfStep(activity, step));
  const facts = deploys
    .filter(({ time }) => time >= since && time < until)
    .slice(-NAMED_DEPLOYS)
    .map(({ service, release }): Fact => ["Deploy", `${service} ${release}`]);
  if (sum(steps.requests.slice(first, end)) === 0) {
    return facts;
  }
  const peak = largest(steps.peak_memory_bytes.slice(first, end).map((bytes) => bytes ?? 0));
  const latency = (end > first + 1 ? [] : PERCENTILES).map((name): Fact => [
    <Key name={name} title={name} />,
    formatSeconds(steps[`${name}_seconds`][first] ?? 0),
  ]);
  return [
    ["Failed", formatCount(sum(steps.failed.slice(first, end)))],
    ...latency,
    ["Memory", formatPeak(peak)],
    ...facts,
  ];
}
