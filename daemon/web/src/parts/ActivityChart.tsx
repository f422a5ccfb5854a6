// Time by state, in stacked steps. Dragging selects a range.
import type { JSX } from "preact";
import type { Activity } from "../api/answers";
import { formatAmount, formatCount, formatPeriod, percent, sum } from "../text/format";
import { Key, STATES } from "./Bar";
import { pointedSteps, ratesOf, TimeChart, timeOfStep, useRangeBrush } from "./TimeChart";
import type { Series } from "./TimeChart";
import { Facts, Tip, type Fact } from "./Tip";
import type { Brush } from "./useBrush";

interface Props {
  name: string;
  activity: Activity;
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

/** Of time, a level is how many threads were busy at once. */
export function stackedStates(activity: Activity): Series[] {
  let levels = activity.steps.cpu.map(() => 0);
  return SERIES.map(([name]) => {
    const below = levels;
    levels = ratesOf(activity, activity.steps[name]).map((rate, at) => below[at] + rate);
    return { name, levels };
  }).reverse();
}

export function ActivityChart({ name, activity, marked, onSelect }: Props): JSX.Element {
  const brush = useRangeBrush(activity, onSelect);
  return (
    <>
      <TimeChart series={stackedStates(activity)} {...{ name, activity, brush, marked }} />
      <StepTip activity={activity} brush={brush} />
    </>
  );
}

interface TipProps {
  activity: Activity;
  brush: Brush;
  more?: (first: number, end: number) => Fact[];
}

/** The figures of the steps that the user points at. */
export function StepTip({ activity, brush, more }: TipProps): JSX.Element {
  const { steps, unit } = activity;
  const [first, end] = pointedSteps(brush) ?? [0, 0];
  const within = (values: number[]): number => sum(values.slice(first, end));
  const all = sum(SERIES.map(([series]) => within(steps[series])));
  // A level's step has its part of the range's mean: that gives a course, but no figures.
  const states = SERIES.filter(([series]) => within(steps[series]) > 0 && !activity.is_level).map(
    ([series, title]): Fact => [
      <Key name={series} title={title} />,
      formatAmount(within(steps[series]), unit),
      percent(within(steps[series]), all),
    ],
  );
  const requests: Fact = ["Requests", formatCount(within(steps.requests))];
  return (
    <div aria-live="polite">
      {brush.cursor && (
        <Tip at={brush.cursor.at}>
          <h3>{formatPeriod(timeOfStep(activity, first), timeOfStep(activity, end))}</h3>
          <Facts facts={[...states, requests, ...(more?.(first, end) ?? [])]} />
        </Tip>
      )}
    </div>
  );
}
