// Time by state, in stacked steps. Dragging selects a range.
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Activity } from "../api/answers";
import { formatAmount, formatCount, formatPeriod, largest, percent, sum } from "../text/format";
import { Key, STATES } from "./Bar";
import { multiples, roundUp, timeTicks } from "./ticks";
import { Facts, Tip, type Fact } from "./Tip";
import { useBrush } from "./useBrush";
import { useSize } from "./useSize";

interface Props {
  name: string;
  activity: Activity;
  /** With a scale: how many threads were busy at once. */
  isTall?: boolean;
  marked?: [since: number, until: number];
  onSelect: (since: number, until: number) => void;
}

export const SERIES = [...STATES, ["lost", "Lost"]] as const;

/** Folded stacks have no times, and their samples stand at second 0. */
export function hasTimes({ start, steps }: Activity): boolean {
  return start > 0 && steps.cpu.length > 0;
}

/** One step, which is all that a pprof file has, shows no course and offers nothing to select. */
export function isWorthAChart(activity: Activity): boolean {
  return activity.steps.cpu.length > 1;
}

export function ActivityChart({ name, activity, isTall, marked, onSelect }: Props): JSX.Element {
  const { start, step_seconds, steps, unit } = activity;
  const count = steps.cpu.length;
  const timeOf = (step: number): number => start + step * step_seconds;
  const plot = useRef<HTMLDivElement>(null);
  const { width } = useSize(plot);
  const { cursor, span, handlers } = useBrush(count, (first, end) =>
    onSelect(timeOf(first), timeOf(end)),
  );

  let stacked = steps.cpu.map(() => 0);
  const layers = SERIES.map(([series]) => {
    stacked = stacked.map((below, at) => below + steps[series][at] / step_seconds);
    return { series, levels: stacked };
  }).reverse();
  const top = largest(stacked) * (isTall ? 1.08 : 1) || 1;
  const outline = (levels: number[]): string =>
    `M0 100${levels.map((level) => `V${(100 - (100 * level) / top).toFixed(2)}h1`).join("")}V100z`;

  const across = (step: number): string => `${(100 * Math.max(0, Math.min(count, step))) / count}%`;
  const between = ([first, end]: number[]) => ({ left: across(first), right: across(count - end) });
  const stepOf = (time: number): number => (time - start) / step_seconds;
  const pointed = span ?? (cursor && [cursor.step, cursor.step + 1]);

  const factsOf = ([first, end]: number[]): Fact[] => {
    const within = (values: number[]): number => sum(values.slice(first, end));
    const all = sum(SERIES.map(([series]) => within(steps[series])));
    const facts = SERIES.filter(([series]) => within(steps[series]) > 0).map(
      ([series, title]): Fact => [
        <Key name={series} title={title} />,
        formatAmount(within(steps[series]), unit),
        percent(within(steps[series]), all),
      ],
    );
    return [...facts, ["Requests", formatCount(within(steps.requests))]];
  };

  return (
    <div class={isTall ? "chart tall" : "chart"}>
      <div
        ref={plot}
        class="plot"
        role="application"
        aria-label={`${name}. Shift and the arrow keys select a range, and Enter takes it.`}
        tabIndex={0}
        {...handlers}
      >
        {isTall &&
          multiples(roundUp(top / 5), 0, top).map((level) => (
            <div class="level" style={{ bottom: percent(level, top) }}>
              <span>{Number(level.toPrecision(3))}</span>
            </div>
          ))}
        <svg viewBox={`0 0 ${count} 100`} preserveAspectRatio="none" aria-hidden="true">
          {layers.map(({ series, levels }) => (
            <path class={series} d={outline(levels)} />
          ))}
        </svg>
        {marked && <div class="marked" style={between(marked.map(stepOf))} />}
        {pointed && <div class={span ? "brush" : "pointed"} style={between(pointed)} />}
      </div>
      <div class="axis" aria-hidden="true">
        {timeTicks(start, timeOf(count * (1 - 60 / Math.max(width, 60))), width / 110).map(
          ([time, label]) => (
            <span style={{ left: across(stepOf(time)) }}>{label}</span>
          ),
        )}
      </div>
      <div aria-live="polite">
        {cursor && pointed && (
          <Tip at={cursor.at}>
            <h3>{formatPeriod(timeOf(pointed[0]), timeOf(pointed[1]))}</h3>
            <Facts facts={factsOf(pointed)} />
          </Tip>
        )}
      </div>
    </div>
  );
}
