// The host's processes as they are now, and the stack of one.
import type { JSX } from "preact";
import type { ProcessRow } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import { Key, STATES } from "../parts/Bar";
import { FunctionName, numberColumn, textColumn } from "../parts/columns";
import { useDownloads } from "../parts/Downloads";
import { Loaded, Notice } from "../parts/Notice";
import { Table } from "../parts/Table";
import { useNow } from "../parts/useNow";
import { go, href, param, toView } from "../state/address";
import { setup } from "../state/setup";
import { counted, formatAge, formatSeconds, formatTime } from "../text/format";
import { choose, placeOf } from "../text/names";

const EVERY_MS = 2000;
/** A process that does not answer delays the list by a second. */
const STALE_MS = EVERY_MS + 3000;

export function Live(): JSX.Element {
  if (setup.value?.file) {
    return (
      <Notice title="A file has no live processes">
        <p>The page of a host’s daemon lists that host’s processes.</p>
      </Notice>
    );
  }
  return <Processes everyMs={param("frozen") ? 0 : EVERY_MS} />;
}

function State({ state }: { state: string }): JSX.Element {
  const known = STATES.find(([name]) => name === state);
  return known ? <Key name={state} title={known[1]} /> : <span class="muted">{state}</span>;
}

function Staleness({ answeredAtMs }: { answeredAtMs: number }): JSX.Element | null {
  const age = useNow() - answeredAtMs;
  return age < STALE_MS ? null : (
    <p class="warning" role="status">
      These rows are {formatAge(age)} old: the daemon has not answered since.
    </p>
  );
}

function Processes({ everyMs }: { everyMs: number }): JSX.Element {
  // The stacks come with the list, so that both are of one moment, and both freeze.
  const ps = useAnswer("ps", { service: param("service"), stacks: 1 }, everyMs);
  const { answeredAtMs = 0 } = ps;
  const pid = param("pid");
  useDownloads([["The last minute", { since: "1m", service: param("service") }]]);
  return (
    <Loaded
      asked={ps}
      partial="a process did not answer"
      empty={({ rows }) => rows.length === 0 && "No process is connected"}
    >
      {({ rows }) => (
        <div class="panes">
          <section class="pane">
            {everyMs > 0 && <Staleness answeredAtMs={answeredAtMs} />}
            <div class="toolbar">
              <h2>{counted(new Set(rows.map((row) => row.pid)).size, "process")}</h2>
              <span class="muted">
                {rows.filter((row) => STATES.some(([state]) => state === row.state)).length} busy
              </span>
              <span class="spacer" />
              <span class="muted">
                {everyMs ? "As of" : "Frozen at"} {formatTime(answeredAtMs / 1000)}
              </span>
              <button onClick={() => go({ frozen: everyMs ? 1 : null }, "replace")}>
                {everyMs ? "Freeze" : "Follow"}
              </button>
            </div>
            <Table<ProcessRow>
              name="Processes"
              rows={rows}
              sortedBy="Age"
              columns={[
                numberColumn("PID", (row) => row.pid, String),
                textColumn("Service", (row) => row.service, 120),
                {
                  ...textColumn("State", (row) => row.state, 116),
                  cell: (row) => <State state={row.state} />,
                },
                {
                  ...numberColumn("Age", (row) => row.age_seconds, formatSeconds),
                  cell: (row) => row.age_seconds > 0 && formatSeconds(row.age_seconds),
                },
                {
                  ...textColumn("Request", (row) => `${row.method} ${row.route}`.trim()),
                  leastWidth: 150,
                },
                {
                  ...textColumn("Function", (row) => row.function),
                  leastWidth: 130,
                  cell: (row) => <FunctionName name={row.function} />,
                },
              ]}
              isChosen={(row) => String(row.pid) === pid}
              onPick={(row) => go({ pid: row.pid })}
            />
          </section>
          <aside class="pane side">
            {pid ? (
              <Stacks threads={rows.filter((row) => String(row.pid) === pid)} />
            ) : (
              <Notice title="Choose a process">
                <p>Its stack appears here.</p>
              </Notice>
            )}
          </aside>
        </div>
      )}
    </Loaded>
  );
}

function whyNoStack({ state }: ProcessRow): string {
  return state === "not answering"
    ? "It did not answer, so its stack is not known. It may be stopped, or waiting for a core."
    : "It is running no PHP code just now.";
}

function Stacks({ threads }: { threads: ProcessRow[] }): JSX.Element {
  if (threads.length === 0) {
    return <Notice title="That process is not connected" />;
  }
  return (
    <div class="stacks">
      {threads.map((row) => (
        <>
          <div class="toolbar">
            <h2>
              Process {row.pid}
              {threads.length > 1 && `, thread ${row.thread}`}
            </h2>
            <State state={row.state} />
            <span class="spacer" />
            <span class="muted clipped">{`${row.runtime} ${row.server_api}`}</span>
          </div>
          {row.frames.length === 0 && <p class="hint">{whyNoStack(row)}</p>}
          <ol aria-label="Stack, innermost first">
            {row.frames.map((frame) => (
              <li>
                <a href={href(toView("flame", { ...choose(frame), graph: "callers" }))}>
                  <FunctionName name={frame.name} />
                </a>
                <span class="muted clipped">{placeOf(frame)}</span>
              </li>
            ))}
          </ol>
        </>
      ))}
    </div>
  );
}
