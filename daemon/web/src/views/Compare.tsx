// Two ranges or label values: choosing them, and what differs between them.
import type { JSX } from "preact";
import type { FlameDiff } from "../api/answers";
import { isEmbedded } from "../api/embedded";
import { useAnswer } from "../api/useAnswer";
import { ActivityChart, isWorthAChart } from "../parts/ActivityChart";
import { Chip } from "../parts/Chip";
import { useDownloads } from "../parts/Downloads";
import { Loaded } from "../parts/Notice";
import { labelChoices, Picker } from "../parts/Picker";
import { describeRange, RangeForm } from "../parts/RangePicker";
import { go, param, params, scope, selector } from "../state/address";
import {
  rangeOfSide,
  selectorOfSide,
  sideOf,
  SIDES,
  swappedSides,
  textOfSide,
  type Side,
} from "../state/sides";
import { Changes } from "./Changes";
import { Suggestions } from "./Suggestions";

export function Compare(): JSX.Element {
  useDownloads(SIDES.map(([side, title]) => [title, selectorOfSide(side)]));
  if (isEmbedded) {
    return (
      <>
        <p class="hint">
          {SIDES.map(([side, title]) => `${title}: ${describeSide(side)}.`).join(" ")}
        </p>
        <Compared />
      </>
    );
  }
  return (
    <>
      <div class="sides">
        {SIDES.map(([side, title]) => (
          <SidePicker side={side} title={title} />
        ))}
      </div>
      {textOfSide("base") && textOfSide("new") ? <Compared /> : <Suggestions />}
    </>
  );
}

function describeSide(side: Side): string {
  const { since, until, label } = sideOf(side);
  return [label, until && describeRange(since, until)].filter(Boolean).join(", ");
}

function SidePicker({ side, title }: { side: Side; title: string }): JSX.Element {
  const { since, until, label } = sideOf(side);
  const { answer } = useAnswer("activity", { ...selector(), label: [...params("label"), label] });
  const setRange = (from: string, to: string): void =>
    go({ [`${side}-since`]: from, [`${side}-until`]: to });
  return (
    <section aria-label={title}>
      <div class="caption">
        <h2>{title}</h2>
        <Chip
          name="Range"
          value={until && describeRange(since, until)}
          onClear={until !== "" && (() => setRange("", ""))}
        >
          {(close) => (
            <RangeForm
              since={since}
              until={until}
              onPick={(from, to) => {
                close();
                setRange(from, to);
              }}
            />
          )}
        </Chip>
        <Picker
          name="Label"
          value={label}
          scope={scope()}
          offered={labelChoices}
          onPick={(picked) => go({ [`${side}-label`]: picked })}
        />
        {side === "new" && (textOfSide("base") || textOfSide("new")) && (
          <button class="swap" title="Make each side the other" onClick={() => go(swappedSides())}>
            Swap
          </button>
        )}
      </div>
      {answer && isWorthAChart(answer) && (
        <ActivityChart
          name={`The range of ${title}`}
          activity={answer}
          marked={Number(until) ? [Number(since), Number(until)] : undefined}
          onSelect={(from, to) => go(rangeOfSide(side, from, to))}
        />
      )}
    </section>
  );
}

function Compared(): JSX.Element {
  const [base, changed] = SIDES.map(([side]) => textOfSide(side));
  const asked = useAnswer("flame-diff", { ...selector(), base, new: changed, per: param("per") });
  return (
    <>
      {asked.answer && !asked.loading && <Findings answer={asked.answer} />}
      <Loaded asked={asked} empty={({ rows }) => rows.length === 0 && "Nothing to compare"}>
        {(answer) => <Changes answer={answer} />}
      </Loaded>
    </>
  );
}

/** What the rows cannot show: failures, the total, and how the machines differ. */
function Findings({ answer }: { answer: FlameDiff }): JSX.Element {
  const { remarks } = answer;
  return (
    <section aria-label="Findings">
      {answer.headlines.map(({ text }) => (
        <p class="warning">{text}</p>
      ))}
      {remarks.length > 0 && <p class="hint">{remarks.join(" ")}</p>}
    </section>
  );
}
