// The time of each line of one function, beside the functions to choose from.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Top, TopRow } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import { functionColumn, shareColumn } from "../parts/columns";
import { useDownloads } from "../parts/Downloads";
import { Loaded, Notice } from "../parts/Notice";
import { NOTHING_FOUND, Search, useFound } from "../parts/Search";
import { Table } from "../parts/Table";
import { go, selector } from "../state/address";
import {
  choose,
  chosenFunction,
  functionKey,
  hasSourceFile,
  placeOf,
  withNamesakesApart,
  type FunctionRef,
} from "../text/names";
import { CallingLines, Candidates } from "./Callers";
import { Listing } from "./Listing";

export function LinesView(): JSX.Element {
  const top = useAnswer("top", { ...selector(), limit: 0 });
  return (
    <Loaded asked={top} empty={({ rows }) => rows.length === 0 && "No samples"}>
      {(answer) => <FunctionsAndLines top={answer} />}
    </Loaded>
  );
}

function FunctionsAndLines({ top }: { top: Top }): JSX.Element {
  const withFiles = useMemo(() => withNamesakesApart(top.rows.filter(hasSourceFile)), [top]);
  const found = useFound(withFiles);
  const shown: FunctionRef | undefined = chosenFunction() ?? withFiles[0];
  if (withFiles.length === 0) {
    return (
      <Notice title="This profile has no lines">
        <p>Its functions have no files, as in folded stacks. The flame graph shows them.</p>
      </Notice>
    );
  }
  return (
    <div class="panes">
      <section class="pane">
        <LinesOf shown={shown} />
      </section>
      <aside class="pane side">
        <div class="toolbar">
          <Search />
        </div>
        <Table<TopRow>
          name="Functions"
          rows={found}
          sortedBy="Self"
          columns={[
            functionColumn(),
            {
              ...shareColumn("Self", (row) => row.self_seconds, top.total_seconds, top.unit),
              hint: "Without the built-in functions that it calls",
            },
            shareColumn("Total", (row) => row.total_seconds, top.total_seconds, top.unit),
          ]}
          isChosen={(row) => functionKey(row) === functionKey(shown)}
          onPick={(row) => go(choose(row))}
          empty={NOTHING_FOUND}
        />
      </aside>
    </div>
  );
}

function LinesOf({ shown }: { shown: FunctionRef }): JSX.Element {
  const question = { ...selector(), ...choose(shown) };
  const lines = useAnswer("lines", question);
  useDownloads([["Stacks with this function", question]]);
  return (
    <Loaded asked={lines} empty={({ name, candidates }) => !name && !candidates[0] && "No samples"}>
      {(answer) =>
        answer.rows.length > 0 ? (
          <Listing key={functionKey(answer)} lines={answer} />
        ) : answer.name ? (
          <CallingLines chosen={{ name: answer.name, file: placeOf(answer) }} />
        ) : (
          <Candidates answer={answer} />
        )
      }
    </Loaded>
  );
}
