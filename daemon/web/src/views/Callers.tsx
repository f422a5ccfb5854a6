// Who calls one function and whom it calls, as `hotframe callers` answers it. These are lists and no
// graph, since under recursion one sample has several callers and their shares pass 100%.
import type { JSX } from "preact";
import type { Callers, FunctionRow, Lines } from "../api/answers";
import { useAnswer, type Asked } from "../api/useAnswer";
import { Bar } from "../parts/Bar";
import { functionColumn, shareColumn, textColumn } from "../parts/columns";
import { Loaded } from "../parts/Notice";
import { Table, type Column } from "../parts/Table";
import { go, href, selector, toView, type Params } from "../state/address";
import { formatAmount, percent } from "../text/format";
import { choose, placeOf, withNamesakesApart, type FunctionRef, type Place } from "../text/names";

/** The location of a function without a file. An empty one would fit any file. */
const NO_FILE = ":0";

function useCallers({ name, file }: FunctionRef): Asked<Callers> {
  return useAnswer("callers", { ...selector(), function: name, file: file || NO_FILE, limit: 0 });
}

/** For a function without lines of its own: each row leads to the line that calls it most. */
export function CallingLines({ chosen }: { chosen: FunctionRef }): JSX.Element {
  return (
    <Loaded asked={useCallers(chosen)}>
      {({ name, callers, total_seconds, unit }) => (
        <>
          <div class="toolbar">
            <h2 class="clipped">Lines that call {name}</h2>
          </div>
          <Table<FunctionRow>
            name="Calling lines"
            rows={callers}
            sortedBy="Total"
            sortParam="calls-sort"
            columns={[
              functionColumn(),
              {
                ...textColumn("Hottest call", placeOf),
                cell: (row) => <a href={href(toLine(row))}>{placeOf(row)}</a>,
              },
              shareColumn("Total", (row) => row.total_seconds, total_seconds, unit),
            ]}
            onPick={(row) => go(toLine(row))}
            empty="Stacks begin with this function."
          />
        </>
      )}
    </Loaded>
  );
}

function toLine(place: Place): Params {
  return toView("lines", { ...choose(place), line: place.line || null });
}

export function CallersOf({ chosen }: { chosen: FunctionRef }): JSX.Element {
  const asked = useCallers(chosen);
  return (
    <Loaded asked={asked} empty={({ name, candidates }) => !name && !candidates[0] && "No samples"}>
      {(answer) => (answer.name ? <Calls answer={answer} /> : <Candidates answer={answer} />)}
    </Loaded>
  );
}

function Calls({ answer }: { answer: Callers }): JSX.Element {
  const { name, total_seconds: whole, unit } = answer;
  const list = (title: "Callers" | "Callees", rows: FunctionRow[], empty: string): JSX.Element => {
    const placeOfCall = (row: FunctionRow): string =>
      placeOf({ file: title === "Callers" ? row.file : answer.file, line: row.line });
    const bar: Column<FunctionRow> = {
      title: "Share",
      hint: `Of the total of ${name}`,
      width: 120,
      order: (row) => row.total_seconds,
      cell: (row) => <Bar share={row.total_seconds / whole} />,
    };
    return (
      <section
        class={title === "Callers" ? "pane fitted" : "pane"}
        style={{ "--rows": rows.length }}
      >
        <div class="toolbar">
          <h2>{title}</h2>
          <span class="muted clipped">Shares are of the total of {name}</span>
        </div>
        <Table<FunctionRow>
          name={title}
          rows={rows}
          sortedBy="Total"
          sortParam="calls-sort"
          columns={[
            functionColumn(),
            shareColumn("Total", (row) => row.total_seconds, whole, unit),
            bar,
            textColumn("Hottest call", placeOfCall),
          ]}
          onPick={(row) => go(choose(row))}
          empty={empty}
        />
      </section>
    );
  };
  return (
    <>
      <div class="toolbar">
        <h2 class="clipped">{name}</h2>
        <span class="muted">
          Total {formatAmount(whole, unit)} ({percent(whole, answer.profile_seconds)} of the
          profile), self {formatAmount(answer.self_seconds, unit)}
        </span>
      </div>
      <div class="panes stacked">
        {list("Callers", answer.callers, "Stacks begin with this function.")}
        {list("Callees", answer.callees, "No sample was in a call from this function.")}
      </div>
    </>
  );
}

/** Several functions may have one name, in a pprof file even in one source file. */
export function Candidates({ answer }: { answer: Callers | Lines }): JSX.Element {
  return (
    <Table<FunctionRow>
      name="Functions of this name"
      rows={withNamesakesApart(answer.candidates)}
      sortParam="calls-sort"
      columns={[
        functionColumn(),
        textColumn("Location", placeOf),
        shareColumn("Total", (row) => row.total_seconds, answer.profile_seconds, answer.unit),
      ]}
      onPick={(row) => go(choose(row))}
    />
  );
}
