// The code that allocates and retains memory, the routes that need it, and who ran out.
import type { JSX } from "preact";
import type { RouteRow, Top } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import { useDownloads } from "../parts/Downloads";
import { FunctionLink, LineLink, RouteLink } from "../parts/links";
import { Loaded, sentence } from "../parts/Notice";
import { OwnCode } from "../parts/OwnCode";
import { Ranked, RANKED_ROWS } from "../parts/Ranked";
import { Section } from "../parts/Section";
import { Stat } from "../parts/Stat";
import { Switch } from "../parts/Switch";
import { href, param, requestSelector, selector, toView } from "../state/address";
import { counted, formatAmount, percent } from "../text/format";
import { FailedList, OUTCOMES, useFailed } from "./FailedRequests";

const MEASURES = [
  ["", "Still in use"],
  ["allocated", "Allocated"],
] as const;
const GROUPINGS = [
  ["", "By line"],
  ["function", "By function"],
] as const;

export const formatBytes = (bytes: number): string => formatAmount(bytes, "bytes");

export function Memory(): JSX.Element {
  const measure = param("memory") || "retained";
  const by = param("memory-by") || "line";
  const samples = { ...selector(), time: null, measure };
  const top = useAnswer("top", { ...samples, by, limit: RANKED_ROWS });
  useDownloads([[`Memory ${measure}`, samples]]);
  const routes = useAnswer("routes", { ...requestSelector(), time: null, limit: 0 });
  const failed = useFailed("out_of_memory");
  return (
    <div class="sheet">
      <div class="choices-bar">
        <Switch name="memory" title="Memory" options={MEASURES} />
        <Switch name="memory-by" title="Rows" options={GROUPINGS} />
        <OwnCode />
        <span class="spacer" />
        <a href={href(toView("flame", { measure, time: null }))}>As a flame graph →</a>
      </div>
      <div class="columns">
        <Loaded asked={top} empty={({ rows }) => rows.length === 0 && "No samples of memory"}>
          {(answer) => <Code top={answer} measure={measure} />}
        </Loaded>
        <aside>
          {!!(failed.error ?? failed.answer?.rows.length) && (
            <Section title={OUTCOMES.out_of_memory}>
              <Loaded asked={failed}>
                {({ rows }) => <FailedList name={OUTCOMES.out_of_memory} rows={rows} />}
              </Loaded>
            </Section>
          )}
          <Loaded asked={routes}>{({ rows, note }) => <ByRoute rows={rows} note={note} />}</Loaded>
        </aside>
      </div>
    </div>
  );
}

function Code({ top, measure }: { top: Top; measure: string }): JSX.Element {
  const isRetained = measure === "retained";
  const within = { time: null, own: param("own") };
  return (
    <section class="section">
      <dl class="stats">
        <Stat
          title={isRetained ? "Still in use" : "Allocated"}
          value={formatBytes(top.total_seconds)}
        />
        {top.lost_seconds > 0 && <Stat title="Lost" value={formatBytes(top.lost_seconds)} />}
      </dl>
      <p class="muted">
        {isRetained
          ? "Retained memory, under the code that allocated it, as a mean over the range. A leak shows here."
          : "All that was allocated in the range, freed since or not."}{" "}
        The figures come from samples.
      </p>
      <Ranked
        name="Memory by code"
        rows={top.rows}
        rowCount={top.row_count}
        size={(row) => row.self_seconds}
        format={formatBytes}
        title={(row) => <span class="statement">{row.name}</span>}
        details={(row) => [
          top.by === "line" && row.line > 0 ? (
            <LineLink place={row} measure={measure} within={within} />
          ) : (
            <FunctionLink place={row} measure={measure} within={within} />
          ),
          percent(row.self_seconds, top.total_seconds),
          !!row.self_blocks && counted(Math.ceil(row.self_blocks), "block"),
          row.inside[0] && <span class="clipped">mostly in {row.inside[0].name}</span>,
          row.total_seconds > row.self_seconds &&
            `${formatBytes(row.total_seconds)} with what it calls`,
        ]}
      />
    </section>
  );
}

function ByRoute({ rows, note }: { rows: RouteRow[]; note: string }): JSX.Element {
  const list = (name: string, size: (row: RouteRow) => number, noun: string): JSX.Element => (
    <Ranked
      name={name}
      rows={rows.filter((row) => size(row) > 0).sort((a, b) => size(b) - size(a))}
      first={6}
      size={size}
      format={formatBytes}
      title={(row) => <RouteLink to={row} />}
      details={(row) => [row.service, counted(row.requests, noun)]}
    />
  );
  return (
    <>
      {rows.some((row) => row.memory_growth_bytes > 0) && (
        <Section
          title="Growth by job"
          about="What one job leaves behind in its worker, on average."
        >
          {list("Growth by job", (row) => row.memory_growth_bytes / row.requests, "job")}
        </Section>
      )}
      <Section
        title="Peak by route"
        about={rows.length > 0 ? "The most that one request had in use." : sentence(note)}
      >
        {list("Peak by route", (row) => row.peak_memory_bytes, "request")}
      </Section>
    </>
  );
}
