// One request: what it was, why it failed, its course in time, and its totals.
import type { JSX } from "preact";
import type { RequestRow, Timeline } from "../../api/answers";
import { fileIndex } from "../../api/embedded";
import { useAnswer } from "../../api/useAnswer";
import { requestLine, RequestLink } from "../../parts/links";
import { Loaded } from "../../parts/Notice";
import { Details, Ranked } from "../../parts/Ranked";
import { Section } from "../../parts/Section";
import { Stat } from "../../parts/Stat";
import { href, param, toView } from "../../state/address";
import { formatPeak, formatSeconds, formatTime, signed } from "../../text/format";
import { formatBytes } from "../Memory";
import { Course } from "./Course";
import { Failure } from "./Failure";
import { Totals } from "./Totals";

/** The status that was sent, unless the outcome says more, as "killed" does. */
export function statusOf({ status, outcome }: RequestRow): string {
  return ["ok", "error"].includes(outcome) ? String(status || "") : outcome;
}

export function RequestView({ id }: { id: string }): JSX.Element {
  return (
    <Loaded asked={useAnswer("request", { id, own: param("own") })}>
      {(request) => (
        <>
          <Heading request={request} />
          <div class="panes request" key={request.key}>
            <Course request={request} />
            <aside class="pane side">
              <Namesakes request={request} />
              <Failure request={request} />
              <Totals request={request} />
            </aside>
          </div>
        </>
      )}
    </Loaded>
  );
}

function Heading({ request }: { request: Timeline }): JSX.Element {
  const labels = Object.entries(request.labels).filter(([key]) => key !== "uid");
  return (
    <section class="request-heading">
      <div>
        {!fileIndex?.request && <a href={href(toView("routes"))}>← Routes</a>}
        <h2>{requestLine(request)}</h2>
        <Details
          of={[
            request.service,
            `id ${request.id}`,
            request.trace_id && (
              <a
                href={href(toView("routes", { request: request.trace_id }))}
                title="All requests of this trace"
              >
                trace {request.trace_id}
              </a>
            ),
            `process ${request.pid}`,
            ...labels.map(([key, value]) => `${key} ${value}`),
          ]}
        />
      </div>
      <dl class="stats">
        <Stat title="Took" value={formatSeconds(request.wall_seconds)} />
        <Stat title="CPU" value={formatSeconds(request.cpu_seconds)} />
        <Stat
          title="Memory"
          value={formatPeak(request.peak_memory_bytes)}
          detail={
            request.memory_growth_bytes
              ? `${signed(request.memory_growth_bytes, formatBytes)} at its end`
              : ""
          }
        />
        {statusOf(request) && (
          <Stat title="Status" value={statusOf(request).replaceAll("_", " ")} />
        )}
        <Stat title="Began" value={formatTime(request.start)} />
        {request.omitted_seconds > 0 && (
          <Stat title="Not in the timeline" value={formatSeconds(request.omitted_seconds)} />
        )}
      </dl>
    </section>
  );
}

function Namesakes({ request }: { request: Timeline }): JSX.Element | null {
  const title = "Others with this id or trace";
  return request.others.length === 0 ? null : (
    <Section title={title}>
      <Ranked
        name={title}
        rows={request.others}
        first={3}
        size={(row) => row.wall_seconds}
        format={formatSeconds}
        title={(row) => <RequestLink to={row} />}
        details={(row) => [formatTime(row.start), row.service, row.labels.host, statusOf(row)]}
      />
    </Section>
  );
}
