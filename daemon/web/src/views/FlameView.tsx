// The flame graph, and the table of functions that is linked to it.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Flame } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import { inverted, topDown, type Branch } from "../flame/branch";
import { BranchGraph, usePointing } from "../flame/BranchGraph";
import { callTreeOf, timeInside, type ProfiledFunction } from "../flame/callTree";
import { categoriesIn, categoryFill } from "../flame/categories";
import { ActivityChart, isWorthAChart } from "../parts/ActivityChart";
import { Legend } from "../parts/Bar";
import { functionColumn, shareColumn } from "../parts/columns";
import { Loaded, Notice } from "../parts/Notice";
import { NOTHING_FOUND, Search, useFound, useSearch } from "../parts/Search";
import { Switch } from "../parts/Switch";
import { Table } from "../parts/Table";
import { Facts, type Fact } from "../parts/Tip";
import { go, param, selector } from "../state/address";
import { theme } from "../state/theme";
import { counted, formatAmount, percent } from "../text/format";
import { choose, chosenFunction, testOfChosen } from "../text/names";
import { CallersOf } from "./Callers";
import { FunctionCard } from "./FunctionCard";

const GRAPHS = [
  ["", "Top down"],
  ["inverted", "Inverted"],
  ["callers", "Callers and callees"],
] as const;
const NO_ZOOM = { zoom: null };

export function FlameView(): JSX.Element {
  const flame = useAnswer("flame", selector());
  return (
    <Loaded asked={flame} empty={({ calls }) => calls.depth.length === 0 && "No samples"}>
      {(answer) => <FlameAndTable flame={answer} />}
    </Loaded>
  );
}

/** It is asked for after the flame graph, which the user is waiting for. */
function ActivityStrip(): JSX.Element {
  const { answer } = useAnswer("activity", selector());
  if (!answer) {
    return <div class="strip" />;
  }
  return (
    <div class="strip" hidden={!isWorthAChart(answer)}>
      <ActivityChart
        name="Time by state"
        activity={answer}
        onSelect={(since, until) => go({ since, until })}
      />
    </div>
  );
}

function FlameAndTable({ flame }: { flame: Flame }): JSX.Element {
  const tree = useMemo(() => callTreeOf([flame]), [flame]);
  const whole = tree.total[0];
  const amount = (value: number): string => formatAmount(value, flame.unit);
  const graph = param("graph");
  const chosen = tree.functions.findIndex(testOfChosen());
  const root = useMemo(
    () => (graph === "inverted" ? inverted(tree) : topDown(tree)),
    [tree, graph],
  );
  const centre = chosenFunction();

  const matches = useSearch();
  const found = useFound(tree.functions);
  const matched = useMemo(() => {
    const wanted = matches && tree.functions.map(({ name }) => matches(name));
    return wanted && timeInside(tree, wanted);
  }, [tree, matches]);
  const [hovered, setHovered] = useState<ProfiledFunction | null>(null);
  const fill = useMemo(() => categoryFill(tree), [tree, theme.value]);
  const look = usePointing(tree, fill, hovered);
  const legend = useMemo(() => categoriesIn(tree), [tree]);

  const details = (box: Branch): JSX.Element => {
    const fact = (term: string, value: number): Fact => [
      term,
      amount(value),
      percent(value, whole),
    ];
    const facts = [fact("This box", box.value)];
    if (box.function) {
      facts.push(
        fact("Function, total", box.function.total),
        fact("Function, self", box.function.self),
      );
    }
    return <Facts facts={facts} />;
  };

  return (
    <>
      <ActivityStrip />
      <div class="panes">
        <section class="pane">
          <div class="toolbar">
            <Switch name="graph" title="Graph" options={GRAPHS} also={NO_ZOOM} />
            <Search />
            {matched !== null && (
              <output class="clipped">
                <b>{percent(matched, whole)}</b> matched, {amount(matched)}
              </output>
            )}
            <span class="spacer" />
            {param("zoom") && <button onClick={() => go(NO_ZOOM)}>Reset zoom</button>}
          </div>
          {graph !== "callers" ? (
            <BranchGraph name="Flame graph" {...{ root, look, details }} />
          ) : centre && tree.functions.some(({ name }) => name === centre.name) ? (
            <CallersOf chosen={centre} />
          ) : (
            <Notice title="Choose a function">
              <p>Pick one in the table to see who calls it and what it calls.</p>
            </Notice>
          )}
          <footer class="footer">
            <Legend keys={legend} />
            <span class="spacer" />
            <span class="clipped">{summary(flame, amount(whole))}</span>
          </footer>
        </section>
        <aside class="pane side">
          <Table<ProfiledFunction>
            name="Functions"
            rows={found}
            sortedBy="Self"
            columns={[
              functionColumn(),
              shareColumn("Self", (row) => row.self, whole, flame.unit),
              shareColumn("Total", (row) => row.total, whole, flame.unit),
            ]}
            isChosen={testOfChosen()}
            onPick={(row) => go(choose(row))}
            onHover={setHovered}
            empty={NOTHING_FOUND}
          />
          {chosen >= 0 && <FunctionCard chosen={tree.functions[chosen]} />}
        </aside>
      </div>
    </>
  );
}

function summary(flame: Flame, whole: string): string {
  return [
    whole,
    flame.unit === "seconds" && flame.samples > 0 && `in ${counted(flame.samples, "sample")}`,
    flame.unit !== "seconds" && flame.unit !== "bytes" && flame.unit,
    flame.requests > 0 && `of ${counted(flame.requests, "request")}`,
    flame.lost_seconds > 0 && `· ${formatAmount(flame.lost_seconds, flame.unit)} more was lost`,
    flame.merged_calls > 0 && `· ${counted(flame.merged_calls, "small call")} merged`,
  ]
    .filter(Boolean)
    .join(" ");
}
