// The differential flame graph and its table. What could be chance is grey in both.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { DiffRow, FlameDiff } from "../api/answers";
import { topDown, type Branch } from "../flame/branch";
import { BranchGraph, usePointing } from "../flame/BranchGraph";
import { differenceFill, differenceOf } from "../flame/difference";
import { Key, Legend } from "../parts/Bar";
import { functionColumn, numberColumn, textColumn } from "../parts/columns";
import { NOTHING_FOUND, Search, useFound } from "../parts/Search";
import { Switch } from "../parts/Switch";
import { Table } from "../parts/Table";
import { Facts, type Fact } from "../parts/Tip";
import { go, param } from "../state/address";
import { theme } from "../state/theme";
import {
  counted,
  countedUnit,
  formatAmount,
  formatCount,
  formatFigure,
  percent,
  signed,
} from "../text/format";
import { choose, testOfChosen } from "../text/names";
import { FunctionCard } from "./FunctionCard";

const PERS = [
  ["request", "Per request"],
  ["total", "Total"],
  ["share", "Share"],
] as const;

/** From here on the server, too, remarks that it has allowed for the machines' speeds. */
const NOTICEABLE_SPEED = 0.025;

const VERDICTS = ["slower", "faster", "noise"];

/** Bytes and counts are not slower or faster. */
const OF_AMOUNTS: Record<string, string | undefined> = { slower: "more", faster: "less" };

const colourOf = ({ verdict, change_seconds }: DiffRow): string =>
  verdict === "noise" ? "noise" : change_seconds > 0 ? "slower" : "faster";

export function Changes({ answer }: { answer: FlameDiff }): JSX.Element {
  const difference = useMemo(() => differenceOf(answer), [answer]);
  const root = useMemo(() => topDown(difference.tree), [difference]);
  const fill = useMemo(() => differenceFill(difference), [difference, theme.value]);
  const [hovered, setHovered] = useState<DiffRow | null>(null);
  const look = usePointing(difference.tree, fill, hovered);
  const found = useFound(answer.rows);
  const chosen = answer.rows.find(testOfChosen());

  const before = answer.base.compared_seconds;
  const amount = (value: number): string =>
    answer.per === "share" ? percent(value, before) : formatAmount(value, answer.unit);
  const figure = (value: number): string =>
    answer.per === "share" ? percent(value, before) : formatFigure(value, answer.unit);
  const unit = answer.per === "share" ? "" : countedUnit(answer.unit);
  const verdictOf = (verdict: string): string =>
    (answer.unit !== "seconds" && OF_AMOUNTS[verdict]) || verdict;
  const change = (value: number): string => signed(value, amount);
  const relative = (from: number, to: number): string =>
    from > 0 ? signed(to - from, (size) => percent(size, from)) : "";
  const details = (box: Branch): JSX.Element => {
    const base = box.sum(difference.base);
    const changed = Math.max(0, box.value - base);
    const sides: Fact[] = [
      ["Base", amount(base)],
      ["New", amount(changed)],
    ];
    if (box.function && box.functionId === difference.tree.smallCalls) {
      return <Facts facts={[...sides, ["Change", "not known"]]} />;
    }
    const hidden = box.sum(difference.hidden);
    if (hidden > 0) {
      const isInBase = base > 0;
      const least = (isInBase ? -1 : 1) * (box.value - hidden);
      sides[isInBase ? 1 : 0][1] = `at most ${amount(hidden)}`;
      const known = box.value > hidden ? `at least ${change(least)}` : "not known";
      return <Facts facts={[...sides, ["Change", known]]} />;
    }
    return (
      <Facts
        facts={[
          ...sides,
          ["Change", change(changed - base), relative(base, changed)],
          ["Beyond noise", change(box.sum(difference.realChange))],
        ]}
      />
    );
  };
  const changes = answer.rows.filter(({ verdict }) => verdict !== "noise").length;
  const noChange =
    answer.headlines.length > 0 ? "No single function stands out" : "No change beyond noise";
  const { total } = answer;
  const speeds = [answer.base.speed, answer.new.speed].map((speed) => speed?.toFixed(2));
  const facts = [
    answer.base.samples + answer.new.samples > 0 &&
      `${formatCount(answer.base.samples)} against ${counted(answer.new.samples, "sample")}`,
    difference.tree.smallCalls >= 0 && "small calls merged",
    speeds.every(Boolean) && `machine speed ${speeds.join(" against ")}`,
  ];
  const lost = answer.base.lost_seconds + answer.new.lost_seconds;

  return (
    <div class="panes">
      <section class="pane">
        <div class="toolbar">
          <Switch name="per" title="Compare" options={PERS} inForce={answer.per} />
          <Search />
          <output>
            <b>{changes > 0 ? counted(changes, "change") : noChange}</b>
          </output>
          {total && (
            <output class="muted" aria-label="Overall change">
              In all {amount(total.base_seconds)} → {amount(total.new_seconds)}{" "}
              <b>{signed(total.share, (share) => percent(share, 1))}</b>
              {Math.abs(answer.speed - 1) > NOTICEABLE_SPEED && " at the base’s speed"}
            </output>
          )}
          <span class="spacer" />
          {param("zoom") && <button onClick={() => go({ zoom: null })}>Reset zoom</button>}
        </div>
        <BranchGraph name="Differential flame graph" {...{ root, look, details }} />
        <footer class="footer">
          <Legend keys={VERDICTS.map((verdict) => [verdict, verdictOf(verdict)])} />
          <span class="spacer" />
          <span>
            {facts.filter(Boolean).join(", ")}
            {lost > 0 && ` · ${formatAmount(lost, answer.unit)} more was lost`}
          </span>
        </footer>
      </section>
      <aside class="pane side wide">
        <Table<DiffRow>
          name="Changes"
          rows={found}
          columns={[
            functionColumn(),
            ...(answer.rows.some(({ service }) => service)
              ? [textColumn<DiffRow>("Service", (row) => row.service, 80)]
              : []),
            numberColumn("Base", (row) => row.base_seconds, figure, 68),
            numberColumn("New", (row) => row.new_seconds, figure, 68),
            {
              ...numberColumn(
                "Change",
                (row) => row.change_seconds,
                (value) => signed(value, figure),
              ),
              unit,
              hint: "In self time, with the internal functions that it calls",
            },
            {
              ...textColumn("Verdict", (row) => row.verdict, 88),
              cell: (row) => <Key name={colourOf(row)} title={verdictOf(row.verdict)} />,
            },
          ]}
          isMuted={(row) => row.verdict === "noise"}
          isChosen={testOfChosen()}
          onPick={(row) => go(choose(row))}
          onHover={setHovered}
          empty={NOTHING_FOUND}
        />
        {chosen && (
          <FunctionCard chosen={chosen}>
            <p>
              The change is likely between {change(chosen.low_seconds)} and{" "}
              {change(chosen.high_seconds)}.
            </p>
          </FunctionCard>
        )}
      </aside>
    </div>
  );
}
