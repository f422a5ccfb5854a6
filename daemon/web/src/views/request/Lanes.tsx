// A request's calls, errors and heap, each in a lane along its timeline.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { CallStep, ErrorStep, Timeline } from "../../api/answers";
import { nameOfError } from "../../parts/links";
import { Facts, Tip, type Fact, type Point } from "../../parts/Tip";
import { counted, formatCount, formatSeconds, largest, sum } from "../../text/format";
import { placeOf } from "../../text/names";
import { formatBytes } from "../Memory";

interface Props {
  request: Timeline;
  /** The part that is in view, in seconds. */
  from: number;
  length: number;
}

export function Lanes({ request, from, length }: Props): JSX.Element {
  const { call_steps: calls, errors, heap } = request;
  const [tip, setTip] = useState<{ at: Point; content: ComponentChildren } | null>(null);
  const share = (seconds: number): string => `${(100 * seconds) / length}%`;
  const mark = (kind: string, start: number, seconds: number, describe: () => JSX.Element) =>
    start + seconds >= from &&
    start <= from + length && (
      <i
        class={kind}
        style={{ left: `min(${share(start - from)}, 100% - 3px)`, width: share(seconds) }}
        onPointerMove={({ clientX: x, clientY: y }) =>
          setTip({ at: { x, y }, content: describe() })
        }
        onPointerLeave={() => setTip(null)}
      />
    );
  const most = largest(heap.map(({ bytes }) => bytes));
  const end = Math.max(request.wall_seconds, from + length);
  return (
    <div class="lanes">
      {calls.length > 0 && (
        <Lane name="Calls" about={counted(sum(calls.map((step) => step.calls)), "call")}>
          {calls.map((step) =>
            mark(step.kind, step.start_seconds, step.wall_seconds, () => <CallTip step={step} />),
          )}
        </Lane>
      )}
      {errors.length > 0 && (
        <Lane name="Errors" about={counted(sum(errors.map((step) => step.count)), "error")}>
          {errors.map((step) =>
            mark(`moment is-${step.kind}`, step.start_seconds, 0, () => <ErrorTip step={step} />),
          )}
        </Lane>
      )}
      {heap.length > 1 && (
        <Lane name="Heap" about={`Heap, up to ${formatBytes(most)}`} isTall>
          {heap.map(({ at_seconds, bytes }, at) => (
            <span style={{ "--height": `${(100 * bytes) / most}%` }}>
              {mark("heap", at_seconds, (heap[at + 1]?.at_seconds ?? end) - at_seconds, () => (
                <Facts
                  facts={[
                    ["At", formatSeconds(at_seconds)],
                    ["In use", formatBytes(bytes)],
                  ]}
                />
              ))}
            </span>
          ))}
        </Lane>
      )}
      {tip && <Tip at={tip.at}>{tip.content}</Tip>}
    </div>
  );
}

interface LaneProps {
  name: string;
  about: string;
  isTall?: boolean;
  children: ComponentChildren;
}

function Lane({ name, about, isTall, children }: LaneProps): JSX.Element {
  return (
    <figure aria-label={`${name} over time`}>
      <figcaption>{about}</figcaption>
      <div class={isTall ? "lane high" : "lane"}>{children}</div>
    </figure>
  );
}

function CallTip({ step }: { step: CallStep }): JSX.Element {
  const facts: Fact[] = [
    ["At", formatSeconds(step.start_seconds)],
    ["Took", formatSeconds(step.wall_seconds)],
    ["Calls in a row", formatCount(step.calls)],
  ];
  return (
    <>
      <h3 class="statement">{step.name}</h3>
      <p>{[step.target, step.caller && placeOf(step.caller)].filter(Boolean).join(" · ")}</p>
      <Facts facts={facts} />
    </>
  );
}

function ErrorTip({ step }: { step: ErrorStep }): JSX.Element {
  const facts: Fact[] = [
    ["First at", formatSeconds(step.start_seconds)],
    ["Times", formatCount(step.count)],
  ];
  return (
    <>
      <h3>{nameOfError(step)}</h3>
      <p>{placeOf(step)}</p>
      <Facts facts={facts} />
    </>
  );
}
