// Chooses what the samples are weighed by.
import type { JSX } from "preact";
import { useAnswer } from "../api/useAnswer";
import { go, param, scope } from "../state/address";
import { setup } from "../state/setup";
import { Chip } from "./Chip";
import { sentence } from "./Notice";

/** The agent's own, in the order of the list. Any other goes by its name. */
const TITLES = new Map([
  ["time", "Time"],
  ["allocated", "Memory allocated"],
  ["allocations", "Allocations"],
  ["retained", "Memory retained"],
  ["retained_blocks", "Blocks retained"],
  ["memory_grown", "Memory that jobs added"],
  ["memory_shrunk", "Memory that jobs freed"],
  ["sql_time", "Time in SQL"],
  ["http_time", "Time in HTTP calls"],
  ["cache_time", "Time in cache calls"],
  ["repeated_call_time", "Time in repeated calls"],
  ["failed_calls", "Failed calls"],
  ["counted_errors", "Errors"],
  ["uncaught_errors", "Uncaught errors"],
  ["errors", "Errors, estimated with whole stacks"],
]);

const usualMeasure = (): string => setup.value?.measure || "time";

export const chosenMeasure = (): string => param("measure") || usualMeasure();

/** Another tool's sample types keep the names that its users know. */
function titleOf(measure: string): string {
  return (!setup.value?.measure && TITLES.get(measure)) || measure;
}

export function MeasurePicker(): JSX.Element {
  const pick = (measure: string): void =>
    go({ measure: measure === usualMeasure() ? null : measure, time: null, zoom: null });
  return (
    <Chip
      name="Measure"
      value={setup.value ? titleOf(chosenMeasure()) : ""}
      onClear={param("measure") !== "" && (() => pick(""))}
    >
      {(close) => {
        const onPick = (measure: string): void => {
          close();
          pick(measure);
        };
        return setup.value?.measure ? (
          <Measures names={setup.value.measures} onPick={onPick} />
        ) : (
          <SampledMeasures onPick={onPick} />
        );
      }}
    </Chip>
  );
}

interface ListProps {
  onPick: (measure: string) => void;
}

function SampledMeasures({ onPick }: ListProps): JSX.Element {
  const { answer, error } = useAnswer("choices", scope());
  if (!answer) {
    return <p>{error ? sentence(error) : "Loading…"}</p>;
  }
  const sampled = new Set(["time", ...answer.measures]);
  const names = [...new Set([...TITLES.keys(), ...sampled])].filter((name) => sampled.has(name));
  return <Measures names={names} onPick={onPick} />;
}

function Measures({ names, onPick }: ListProps & { names: string[] }): JSX.Element {
  return (
    <div class="menu">
      {names.map((name) => (
        <button type="button" aria-pressed={name === chosenMeasure()} onClick={() => onPick(name)}>
          {titleOf(name)}
        </button>
      ))}
    </div>
  );
}
