// What one request did, in the order of time.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Span, Timeline } from "../../api/answers";
import { encodePath, followPath } from "../../flame/box";
import type { Look } from "../../flame/draw";
import { FlameGraph } from "../../flame/FlameGraph";
import { spanBoxes, type SpanBox } from "../../flame/spans";
import { Key, Legend, STATES } from "../../parts/Bar";
import { Notice } from "../../parts/Notice";
import { OwnCode } from "../../parts/OwnCode";
import { Search, useSearch, type Matcher } from "../../parts/Search";
import { multiples, roundUp } from "../../parts/ticks";
import { Facts, type Fact } from "../../parts/Tip";
import { go, param } from "../../state/address";
import { colour, mix, theme } from "../../state/theme";
import { formatSeconds, percent } from "../../text/format";
import { placeOf } from "../../text/names";
import { Lanes } from "./Lanes";

function mainState(span: Span): string {
  const [[state]] = STATES.toSorted(([a], [b]) => span[`${b}_seconds`] - span[`${a}_seconds`]);
  return state;
}

function matchesAndCallers(root: SpanBox, matches: Matcher): Set<SpanBox> {
  const lit = new Set<SpanBox>();
  for (const pending = [root]; pending.length > 0;) {
    const box = pending.pop()!;
    box.children().forEach((inner) => pending.push(inner));
    for (let on = matches(box.label) ? box : null; on && !lit.has(on); on = on.parent) {
      lit.add(on);
    }
  }
  return lit;
}

export function Course({ request }: { request: Timeline }): JSX.Element {
  const root = useMemo(() => spanBoxes(request), [request]);
  const zoomed = followPath(root, param("zoom"));
  const matches = useSearch();
  const look = useMemo((): Look<SpanBox> => {
    const fills = new Map<string, string>(
      STATES.map(([state]) => [state, mix(colour(state), colour("surface"), 0.35)]),
    );
    const whole = colour("other");
    const lit = matches && matchesAndCallers(root, matches);
    return {
      fill: (box) => (box.parent ? fills.get(mainState(box.span))! : whole),
      isFaded: lit ? (box) => !lit.has(box) : undefined,
      isOutlined: (box) => !!matches?.(box.label),
    };
  }, [root, matches, theme.value]);
  const ticks = multiples(roundUp(zoomed.value / 8), zoomed.offset, zoomed.offset + zoomed.value);

  return (
    <section class="pane">
      <div class="toolbar">
        <OwnCode />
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
      <Lanes request={request} from={zoomed.offset} length={zoomed.value} />
      {request.spans.length > 0 ? (
        <FlameGraph
          name="Timeline"
          zoomed={zoomed}
          look={look}
          describe={({ span }) => <SpanTip span={span} whole={request.wall_seconds} />}
          onZoom={(box) => go({ zoom: encodePath(box) })}
          onReset={() => go({ zoom: null })}
        />
      ) : (
        <Notice title="No timeline">
          <p>No sample fell inside this request. Choose a slower one, or sample more often.</p>
        </Notice>
      )}
    </section>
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
