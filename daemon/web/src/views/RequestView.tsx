// What one request did, in the order of time.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { RequestRow, Span, Timeline } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import { encodePath, followPath } from "../flame/box";
import type { Look } from "../flame/draw";
import { FlameGraph } from "../flame/FlameGraph";
import { spanBoxes, type SpanBox } from "../flame/spans";
import { Key, Legend, STATES } from "../parts/Bar";
import { Loaded, Notice, sentence } from "../parts/Notice";
import { Search, useSearch } from "../parts/Search";
import { Stat } from "../parts/Stat";
import { multiples, roundUp } from "../parts/ticks";
import { Facts, type Fact } from "../parts/Tip";
import { go, href, param, toView } from "../state/address";
import { colour, mix, theme } from "../state/theme";
import { formatPeak, formatSeconds, formatTime, percent } from "../text/format";
import { placeOf } from "../text/names";

/** The status that was sent, unless the outcome says more, as "killed" does. */
export function statusOf({ status, outcome }: RequestRow): string {
  return ["ok", "error"].includes(outcome) ? String(status || "") : outcome;
}

export function RequestView({ id }: { id: string }): JSX.Element {
  return (
    <Loaded asked={useAnswer("request", { id })}>
      {(request) => (
        <>
          <section class="overview">
            <div class="caption">
              <a href={href(toView("routes"))}>← Routes</a>
              <h2 class="clipped">{`${request.method} ${request.route}`}</h2>
              <span class="muted clipped">
                {[
                  request.service,
                  request.labels.host,
                  `process ${request.pid}`,
                  request.id,
                  request.trace_id && `trace ${request.trace_id}`,
                ]
                  .filter(Boolean)
                  .join(" · ")}
              </span>
              {request.others.slice(0, 3).map((other) => (
                <a key={other.key} href={href(toView("routes", { request: other.key }))}>
                  {`Also ${other.route}, ${formatSeconds(other.wall_seconds)}`}
                </a>
              ))}
              {request.others.length > 3 && `and ${request.others.length - 3} more`}
            </div>
            <dl class="stats">
              <Stat title="Took" value={formatSeconds(request.wall_seconds)} />
              <Stat title="CPU" value={formatSeconds(request.cpu_seconds)} />
              <Stat title="Memory" value={formatPeak(request.peak_memory_bytes)} />
              {statusOf(request) && <Stat title="Status" value={statusOf(request)} />}
              <Stat title="Began" value={formatTime(request.start)} />
              {request.omitted_seconds > 0 && (
                <Stat title="Not in the timeline" value={formatSeconds(request.omitted_seconds)} />
              )}
            </dl>
          </section>
          {request.spans.length > 0 ? (
            <Calls request={request} />
          ) : (
            <Notice title="No timeline">
              <p>{sentence(request.note)} Choose a slower one, or sample more often.</p>
            </Notice>
          )}
        </>
      )}
    </Loaded>
  );
}

function mainState(span: Span): string {
  const [[state]] = STATES.toSorted(([a], [b]) => span[`${b}_seconds`] - span[`${a}_seconds`]);
  return state;
}

function Calls({ request }: { request: Timeline }): JSX.Element {
  const root = useMemo(() => spanBoxes(request), [request]);
  const zoomed = followPath(root, param("zoom"));
  const matches = useSearch();
  const look = useMemo((): Look<SpanBox> => {
    const fills = new Map<string, string>(
      STATES.map(([state]) => [state, mix(colour(state), colour("surface"), 0.35)]),
    );
    const whole = colour("other");
    return {
      fill: (box) => (box.parent ? fills.get(mainState(box.span))! : whole),
      isFaded: matches ? (box) => !matches(box.label) : undefined,
    };
  }, [matches, theme.value]);
  const ticks = multiples(roundUp(zoomed.value / 10), zoomed.offset, zoomed.offset + zoomed.value);

  return (
    <div class="panes">
      <section class="pane">
        <div class="toolbar">
          <Search />
          {zoomed !== root && <button onClick={() => go({ zoom: null })}>Reset zoom</button>}
          <span class="spacer" />
          <Legend keys={STATES} />
        </div>
        <div class="axis ruler" aria-hidden="true">
          {ticks.map((time) => (
            <span style={{ left: percent(time - zoomed.offset, zoomed.value) }}>
              {formatSeconds(time)}
            </span>
          ))}
        </div>
        <FlameGraph
          name="Timeline"
          zoomed={zoomed}
          look={look}
          describe={({ span }) => <SpanTip span={span} whole={request.wall_seconds} />}
          onZoom={(box) => go({ zoom: encodePath(box) })}
          onReset={() => go({ zoom: null })}
        />
      </section>
    </div>
  );
}

function SpanTip({ span, whole }: { span: Span; whole: number }): JSX.Element {
  const states = STATES.filter(([state]) => span[`${state}_seconds`] > 0).map(
    ([state, title]): Fact => [
      <Key name={state} title={title} />,
      formatSeconds(span[`${state}_seconds`]),
    ],
  );
  return (
    <>
      <h3>{span.name}</h3>
      {span.caller_file && (
        <p>called from {placeOf({ file: span.caller_file, line: span.caller_line })}</p>
      )}
      <Facts
        facts={[
          ["At", formatSeconds(span.start_seconds)],
          ["Took", formatSeconds(span.wall_seconds), percent(span.wall_seconds, whole)],
          ...states,
        ]}
      />
    </>
  );
}
