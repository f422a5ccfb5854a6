// The flame graph, and the table of functions that is linked to it.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Flame } from "../api/answers";
import { selectedRange } from "../api/range";
import { useAnswer } from "../api/useAnswer";
import { inverted, type Branch } from "../flame/branch";
import { BranchGraph, usePointing } from "../flame/BranchGraph";
import { timeInside, type ProfiledFunction } from "../flame/callTree";
import { byCategory } from "../flame/categories";
import { byPackage } from "../flame/packages";
import { useDeeper } from "../flame/useDeeper";
import { ActivityChart, isWorthAChart } from "../parts/ActivityChart";
import { Legend } from "../parts/Bar";
import { functionColumn, shareColumn } from "../parts/columns";
import { Loaded, Notice, sentence } from "../parts/Notice";
import { NOTHING_FOUND, Search, useFound, useSearch } from "../parts/Search";
import { Switch } from "../parts/Switch";
import { Table } from "../parts/Table";
import { Facts, type Fact } from "../parts/Tip";
import { go, param, selector, type Params } from "../state/address";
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
const COLOURS = [
  ["", "Sort of code"],
  ["package", "Package"],
] as const;
const NO_ZOOM = { zoom: null };

export function FlameView(): JSX.Element {
  const question = selector();
  const flame = useAnswer("flame", question);
  return (
    <Loaded asked={flame} empty={({ calls }) => calls.depth.length === 0 && "No samples"}>
      {(answer) => <FlameAndTable answer={answer} question={flame.loading ? null : question} />}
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
        onSelect={(since, until) => go(selectedRange(since, until))}
      />
    </div>
  );
}

interface Props {
  answer: Flame;
  /** Null while the answer is that of an earlier question. */
  question: Params | null;
}

function FlameAndTable({ answer, question }: Props): JSX.Element {
  const graph = param("graph");
  const isInverted = graph === "inverted";
  const deeper = useDeeper(
    answer,
    question,
    isInverted || graph === "callers" ? "" : param("zoom"),
  );
  const { flame, tree, root: topDown } = deeper.shown;
  const lacksCallers = isInverted && tree.smallCalls >= 0;
  const whole = tree.total[0];
  const amount = (value: number): string => formatAmount(value, flame.unit);
  const chosen = tree.functions.findIndex(testOfChosen());
  const root = useMemo(() => (isInverted ? inverted(tree) : topDown), [tree, topDown, isInverted]);
  const centre = chosenFunction();

  const matches = useSearch();
  const found = useFound(useMemo(() => tree.functions.filter(({ total }) => total > 0), [tree]));
  const matched = useMemo(() => {
    const wanted = matches && tree.functions.map(({ name }) => matches(name));
    return wanted && timeInside(tree, wanted);
  }, [tree, matches]);
  const [hovered, setHovered] = useState<ProfiledFunction | null>(null);
  const colourBy = param("colour") === "package" ? byPackage : byCategory;
  const { fill, keyOf, legend } = useMemo(() => colourBy(tree), [tree, colourBy, theme.value]);
  const look = usePointing(tree, fill, hovered);

  const details = (box: Branch): JSX.Element => {
    const fact = (term: string, value: number): Fact => [
      term,
      amount(value),
      percent(value, whole),
    ];
    const facts = [
      fact(lacksCallers && box.depth > 1 ? "This box, at least" : "This box", box.value),
    ];
    if (box.function && box.function.total > 0) {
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
              <output>
                {!matched.isExact && "At least "}
                <b>{percent(matched.time, whole)}</b> matched, {amount(matched.time)}
              </output>
            )}
            <span class="spacer" />
            {deeper.isLoading && (
              <span class="muted clipped" role="status">
                Loading small calls…
              </span>
            )}
            {param("zoom") && <button onClick={() => go(NO_ZOOM)}>Reset zoom</button>}
          </div>
          {lacksCallers && (
            <p class="hint">
              Each function’s own time is exact. Its callers lack the calls that were too small to
              list.{" "}
              {flame.cut && (
                <button disabled={deeper.isLoading} onClick={deeper.loadAll}>
                  Load all calls
                </button>
              )}
            </p>
          )}
          {deeper.error && (
            <p class="warning" role="alert">
              The small calls could not be loaded. {sentence(deeper.error)}{" "}
              {!isInverted && <button onClick={deeper.retry}>Try again</button>}
            </p>
          )}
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
            <span class="colour-by">
              Colour by <Switch name="colour" title="Colour by" options={COLOURS} />
            </span>
            <Legend keys={legend} />
            <span class="spacer" />
            <span>{summary(flame, amount(whole))}</span>
          </footer>
        </section>
        <aside class="pane side">
          <Table<ProfiledFunction>
            name="Functions"
            rows={found}
            sortedBy="Self"
            columns={[
              functionColumn(keyOf),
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
    flame.requests > 0 && `of ${counted(flame.requests, "request")}`,
    flame.lost_seconds > 0 && `· ${formatAmount(flame.lost_seconds, flame.unit)} more was lost`,
    flame.cut
      ? "· small calls merged"
      : flame.merged_calls > 0 && `· ${counted(flame.merged_calls, "small call")} merged`,
  ]
    .filter(Boolean)
    .join(" ");
}
