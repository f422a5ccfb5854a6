// Levels in equal steps of time. Several charts can share one brush, which selects a range.
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Activity } from "../api/answers";
import { isEmbedded } from "../api/embedded";
import { largest, percent } from "../text/format";
import { roundUp, timeTicks } from "./ticks";
import { useBrush, type Brush } from "./useBrush";
import { useSize } from "./useSize";

export interface Series {
  /** The class that colours it. */
  name: string;
  /** Null where a step has none. */
  levels: (number | null)[];
  isLine?: boolean;
}

interface Props {
  name: string;
  activity: Activity;
  /** The later ones are drawn over the earlier. */
  series: Series[];
  brush: Brush;
  /** Words for a level. With it the chart is taller, and has a scale. */
  scale?: (level: number) => string;
  marked?: [since: number, until: number];
  /** Times to mark with a line. */
  moments?: number[];
}

export function timeOfStep({ start, step_seconds }: Activity, step: number): number {
  return start + step * step_seconds;
}

/** The amounts by the second. The range may cut the first and the last step short. */
export function ratesOf(activity: Activity, amounts: number[]): number[] {
  return amounts.map((amount, step) => {
    const from = Math.max(timeOfStep(activity, step), activity.since);
    const length = Math.min(timeOfStep(activity, step + 1), activity.until) - from;
    return amount / (length > 0 ? length : activity.step_seconds);
  });
}

export function useRangeBrush(
  activity: Activity,
  onSelect: (since: number, until: number) => void,
): Brush {
  const select = (first: number, end: number): void =>
    onSelect(timeOfStep(activity, first), timeOfStep(activity, end));
  // An exported file has one range.
  return useBrush(activity.steps.cpu.length, isEmbedded ? null : select);
}

/** The first step that the user points at, and the one after the last. */
export function pointedSteps({ span, cursor }: Brush): [number, number] | null {
  return span ?? (cursor && [cursor.step, cursor.step + 1]);
}

function pathOf({ levels, isLine }: Series, top: number): string {
  const parts = levels.map((level, at) => {
    if (!level) {
      return "";
    }
    const y = (100 - (100 * level) / top).toFixed(2);
    const start = levels[at - 1] ? `V${y}` : isLine ? `M${at} ${y}` : `M${at} 100V${y}`;
    return `${start}h1${isLine || levels[at + 1] ? "" : "V100z"}`;
  });
  return parts.join("");
}

export function TimeChart(props: Props): JSX.Element {
  const { activity, series, brush, scale, marked } = props;
  const { start, step_seconds } = activity;
  const count = activity.steps.cpu.length;
  const plot = useRef<HTMLDivElement>(null);
  const { width } = useSize(plot);
  const most = largest(series.flatMap(({ levels }) => levels.map((level) => level ?? 0)));
  const top = most * (scale ? 1.05 : 1) || 1;
  const round = roundUp(top / 2.5);

  const across = (step: number): string => percent(Math.max(0, Math.min(count, step)), count);
  const between = ([first, end]: number[]) => ({ left: across(first), right: across(count - end) });
  const stepOf = (time: number): number => (time - start) / step_seconds;
  const pointed = pointedSteps(brush);
  const lastLabel = timeOfStep(activity, count * (1 - 60 / Math.max(width, 60)));

  return (
    <div class={scale ? "chart tall" : "chart"}>
      <div
        ref={plot}
        class="plot"
        role="application"
        aria-label={`${props.name}. ${isEmbedded ? "The arrow keys move in it." : "Shift and the arrow keys select a range, and Enter takes it."}`}
        tabIndex={0}
        {...brush.handlers}
      >
        {scale &&
          [round, 2 * round]
            .filter((level) => level <= top && most > 0)
            .map((level) => (
              <div class="level" style={{ bottom: percent(level, top) }}>
                <span>{scale(level)}</span>
              </div>
            ))}
        <svg viewBox={`0 0 ${count} 100`} preserveAspectRatio="none" aria-hidden="true">
          {series.map((each) => (
            <path class={each.isLine ? `line ${each.name}` : each.name} d={pathOf(each, top)} />
          ))}
        </svg>
        {props.moments?.map((time) => (
          <div class="moment" style={{ left: across(stepOf(time)) }} />
        ))}
        {marked && <div class="marked" style={between(marked.map(stepOf))} />}
        {pointed && <div class={brush.span ? "brush" : "pointed"} style={between(pointed)} />}
      </div>
      <div class="axis" aria-hidden="true">
        {timeTicks(start, lastLabel, width / 90).map(([time, label]) => (
          <span style={{ left: across(stepOf(time)) }}>{label}</span>
        ))}
      </div>
    </div>
  );
}
