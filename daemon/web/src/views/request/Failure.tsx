// Why a request failed, and for one that ran out of memory, where that went.
import type { JSX } from "preact";
import type { CodePlace, Timeline } from "../../api/answers";
import { FunctionName } from "../../parts/columns";
import { EXACT_MEASURES, LineLink, placeOfError } from "../../parts/links";
import { Details, Ranked } from "../../parts/Ranked";
import { Section } from "../../parts/Section";
import { formatCount } from "../../text/format";
import { placeOf } from "../../text/names";
import { formatBytes } from "../Memory";
import { scopeAround } from "./scope";

function causeOf({ outcome, denied, error, status }: Timeline): string {
  if (outcome === "out_of_memory") {
    return `It ran out of memory${denied?.bytes ? ` as it asked for ${formatBytes(denied.bytes)} more` : ""}.`;
  }
  if (outcome === "timeout") {
    return "It ran for longer than max_execution_time allows.";
  }
  if (outcome === "killed") {
    return "Its process was killed or crashed. The timeline ends where it was then.";
  }
  if (error) {
    return `It failed with ${error.name}.`;
  }
  return `It ${status ? `answered with status ${status}` : "failed"}, and no exception is to blame.`;
}

export function Failure({ request }: { request: Timeline }): JSX.Element | null {
  const { outcome, error, denied, heap_growth: growth, objects } = request;
  if (outcome === "ok") {
    return null;
  }
  const frames = denied?.frames ?? request.error_stack;
  const own = denied?.caller ?? request.error_caller;
  const within = scopeAround(request);
  return (
    <>
      <section class="failure" aria-label="Why it failed">
        <h2>{causeOf(request)}</h2>
        <Details
          of={[
            error?.file && (
              <>
                at{" "}
                <LineLink
                  place={placeOfError(error)}
                  measure={EXACT_MEASURES.error}
                  within={within}
                />
              </>
            ),
            own && placeOf(own) !== (error && placeOf(error)) && (
              <>
                called from your code at <LineLink place={own} measure="errors" within={within} />
              </>
            ),
          ]}
        />
        {frames.length > 0 && <Stack frames={frames} />}
      </section>
      {growth.length > 0 && (
        <Section title="Where the heap grew" about="The code that asked last may not be to blame.">
          <Ranked
            name="Where the heap grew"
            rows={growth}
            first={4}
            size={(row) => row.bytes}
            format={formatBytes}
            title={({ frames: [leaf] }) => leaf.name}
            details={({ frames: [leaf], caller }) => [
              <LineLink place={caller ?? leaf} measure="allocated" within={within} />,
            ]}
          />
        </Section>
      )}
      {objects.length > 0 && (
        <Section title="Its live objects">
          <Ranked
            name="Its live objects"
            rows={objects}
            first={3}
            size={(row) => row.count}
            format={formatCount}
            title={(row) => row.name}
            details={(row) => [row.bytes > 0 && formatBytes(row.bytes)]}
          />
        </Section>
      )}
    </>
  );
}

function Stack({ frames }: { frames: CodePlace[] }): JSX.Element {
  return (
    <details>
      <summary>The stack</summary>
      <ol aria-label="The stack">
        {frames.map((frame) => (
          <li>
            <FunctionName name={frame.name} />
            <span class="muted">{placeOf(frame)}</span>
          </li>
        ))}
      </ol>
    </details>
  );
}
