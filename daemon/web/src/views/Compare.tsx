// Two ranges or label values: choosing them, and ways to begin.
import type { JSX } from "preact";
import type { FlameDiff } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import { ActivityChart, isWorthAChart } from "../parts/ActivityChart";
import { Chip } from "../parts/Chip";
import { Loaded, Notice } from "../parts/Notice";
import { labelChoices, Picker } from "../parts/Picker";
import { describeRange, RangeForm } from "../parts/RangePicker";
import { go, param, params, scope, selector } from "../state/address";
import { sideOf, SIDES, textOfSide, type Side } from "../state/sides";
import { Changes } from "./Changes";

const SUGGESTED_LABELS = 3;

export function Compare(): JSX.Element {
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

function SidePicker({ side, title }: { side: Side; title: string }): JSX.Element {
  const { since, until, label } = sideOf(side);
  const { answer } = useAnswer("activity", { ...selector(), label: [...params("label"), label] });
  const setRange = (from: string | number, to: string | number): void =>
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
      </div>
      {answer && isWorthAChart(answer) && (
        <ActivityChart
          name={`The range of ${title}`}
          activity={answer}
          marked={Number(until) ? [Number(since), Number(until)] : undefined}
          onSelect={setRange}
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
      {asked.answer && !asked.error && <Findings answer={asked.answer} />}
      <Loaded asked={asked} empty={({ rows }) => rows.length === 0 && "Nothing to compare"}>
        {(answer) => <Changes answer={answer} />}
      </Loaded>
    </>
  );
}

/** What the rows cannot show: failures, the total, and how the machines differ. */
function Findings({ answer }: { answer: FlameDiff }): JSX.Element {
  // What the remarks have in brackets is advice for the command line.
  const remarks = answer.remarks.map((remark) => remark.replace(/ \(--.*\)/, ""));
  return (
    <section aria-label="Findings">
      {answer.headlines.map(({ text }) => (
        <p class="warning">{text}</p>
      ))}
      {remarks.length > 0 && <p class="hint">{remarks.join(" ")}</p>}
    </section>
  );
}

function Suggestions(): JSX.Element {
  const activity = useAnswer("activity", selector()).answer;
  const labels = Object.entries(useAnswer("choices", scope()).answer?.labels ?? {})
    .filter(([, values]) => values.length > 1)
    .slice(0, SUGGESTED_LABELS);
  const compareHalves = (): void => {
    const { start, step_seconds, steps } = activity!;
    const [middle, end] = [steps.cpu.length >> 1, steps.cpu.length].map(
      (step) => start + step * step_seconds,
    );
    go({ "base-since": start, "base-until": middle, "new-since": middle, "new-until": end });
  };
  return (
    <Notice title="Choose what to compare">
      <p>Drag over each chart to give it a range, or pick a label for each, such as a version.</p>
      <div class="actions">
        {activity && activity.steps.cpu.length > 1 && (
          <button onClick={compareHalves}>First half against second</button>
        )}
        {labels.map(([key, values]) => {
          const [a, b] = values
            .slice(0, 2)
            .map(({ value }) => value)
            .sort((x, y) => x.localeCompare(y, "en", { numeric: true }));
          return (
            <button onClick={() => go({ "base-label": `${key}=${a}`, "new-label": `${key}=${b}` })}>
              {key}: {a} against {b}
            </button>
          );
        })}
      </div>
    </Notice>
  );
}
