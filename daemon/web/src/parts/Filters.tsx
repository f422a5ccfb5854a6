// The bar that chooses the samples for every view.
import type { JSX } from "preact";
import { refresh } from "../api/client";
import { go, param, params, scope } from "../state/address";
import { setup } from "../state/setup";
import { STATES } from "./Bar";
import { Chip } from "./Chip";
import { IconButton } from "./Icon";
import { labelChoices, Picker } from "./Picker";
import { RangePicker } from "./RangePicker";
import { Switch } from "./Switch";

const FRAMES = [
  ["", "All code"],
  ["1", "Own"],
] as const;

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
  return (
    <div class="filters">
      <RangePicker />
      {service}
      <Picker
        name="Route"
        value={param("route")}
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
      <TextPicker
        name="Focus"
        meaning="Keep only the stacks with a matching function, file or package"
      />
      <TextPicker
        name="Ignore"
        meaning="Drop the stacks with a matching function, file or package"
      />
      {param("measure") && <TextPicker name="Measure" meaning="What to weigh by" example="time" />}
      <span class="spacer" />
      <Switch name="own" title="Frames" options={FRAMES} />
      <Switch name="time" title="Time" options={[["", "Wall"], ...STATES]} />
      {setup.value?.file === null && (
        <IconButton icon="refresh" title="Refresh" onClick={refresh} />
      )}
    </div>
  );
}

function TextPicker(props: { name: string; meaning: string; example?: string }): JSX.Element {
  const { name, meaning, example = "A regular expression, such as PDO|curl_" } = props;
  const key = name.toLowerCase();
  const value = param(key);
  return (
    <Chip name={name} value={value} onClear={value !== "" && (() => go({ [key]: null }))}>
      {(close) => (
        <form
          class="form"
          onSubmit={(event) => {
            event.preventDefault();
            go({ [key]: event.currentTarget.querySelector("input")!.value });
            close();
          }}
        >
          <label>
            {meaning}
            <input type="text" placeholder={example} spellcheck={false} defaultValue={value} />
          </label>
          <button class="primary">Apply</button>
        </form>
      )}
    </Chip>
  );
}
