// The bar that chooses the samples for every view.
import type { JSX } from "preact";
import { refresh } from "../api/client";
import { fixedRange } from "../api/range";
import { go, param, params, scope } from "../state/address";
import { formatAge } from "../text/format";
import { STATES } from "./Bar";
import { Icon } from "./Icon";
import { chosenMeasure, MeasurePicker } from "./MeasurePicker";
import { OwnCode } from "./OwnCode";
import { PatternPicker } from "./PatternPicker";
import { labelChoices, Picker } from "./Picker";
import { RangePicker } from "./RangePicker";
import { Switch } from "./Switch";
import { useNow } from "./useNow";

/** The views that can be weighed by any measure, and folded to the application's own code. */
const MEASURED = ["", "overview", "flame", "lines", "compare"];
/** The views of what has no thread state. */
const STATELESS = ["calls", "errors", "memory"];

const keyOf = (label: string): string => label.split("=", 1)[0];

function setLabel(key: string, value: string): void {
  const others = params("label").filter((label) => keyOf(label) !== key);
  go({ label: value ? [...others, `${key}=${value}`] : others });
}

function LabelPicker({ name, labelKey }: { name: string; labelKey: string }): JSX.Element {
  const chosen = params("label").find((label) => keyOf(label) === labelKey) ?? "";
  return (
    <Picker
      name={name}
      value={chosen.slice(labelKey.length + 1)}
      scope={scope()}
      offered={({ labels }) => (Object.hasOwn(labels, labelKey) ? labels[labelKey] : [])}
      onPick={(value) => setLabel(labelKey, value)}
    />
  );
}

export function Filters(): JSX.Element | null {
  if (param("request")) {
    return null;
  }
  const service = (
    <Picker
      name="Service"
      value={param("service")}
      scope={scope()}
      offered={(choices) => choices.services}
      onPick={(value) => go({ service: value })}
    />
  );
  if (param("view") === "live") {
    return <div class="filters">{service}</div>;
  }
  const otherKeys = params("label")
    .map(keyOf)
    .filter((key) => key !== "host");
  const isMeasured = MEASURED.includes(param("view"));
  // A file of another tool calls the measure that has states "wall".
  const hasStates = !isMeasured || ["time", "wall"].includes(chosenMeasure()) || param("time");
  return (
    <div class="filters">
      <RangePicker />
      <Refresh />
      {service}
      <Picker
        name="Route"
        value={[param("route"), param("route-service")].filter(Boolean).join(" in ")}
        scope={scope()}
        offered={(choices) => choices.routes}
        onPick={(route) => go({ route })}
      />
      <LabelPicker name="Host" labelKey="host" />
      {otherKeys.map((key) => (
        <LabelPicker key={key} name={key} labelKey={key} />
      ))}
      <Picker
        name="Label"
        value=""
        scope={scope()}
        offered={(choices) => labelChoices(choices).filter(({ value }) => keyOf(value) !== "host")}
        onPick={(label) => setLabel(keyOf(label), label.slice(keyOf(label).length + 1))}
      />
      <PatternPicker kind="focus" />
      <PatternPicker kind="ignore" />
      <span class="spacer" />
      <div class="weighing">
        {isMeasured && (
          <>
            <MeasurePicker />
            <OwnCode />
          </>
        )}
        {hasStates && !STATELESS.includes(param("view")) && <TimeSwitch />}
      </div>
    </div>
  );
}

/** A comparison leaves out the wait for a core unless it is asked for, since that is not the code's. */
function TimeSwitch(): JSX.Element {
  const time = param("time");
  return param("view") === "compare" ? (
    <Switch
      name="time"
      title="Time"
      options={[["", "CPU + blocked"], ["wall", "Wall"], ...STATES]}
    />
  ) : (
    <Switch
      name="time"
      title="Time"
      options={[["", "Wall"], ...STATES]}
      inForce={time === "wall" ? "" : time}
    />
  );
}

/** With the age of a range that would move on. */
function Refresh(): JSX.Element {
  const [now, range] = [useNow(), fixedRange.value];
  return (
    <button
      type="button"
      class="quiet refresh"
      title="Refresh"
      aria-label="Refresh"
      onClick={refresh}
    >
      <Icon name="refresh" />
      {range?.open && <span>{formatAge(now - range.fixedAtMs)} old</span>}
    </button>
  );
}
