// Chooses a service, route or label from those that have samples.
import type { JSX } from "preact";
import { useEffect, useId, useState } from "preact/hooks";
import type { Choice, Choices } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import type { Params } from "../state/address";
import { largest } from "../text/format";
import { Bar } from "./Bar";
import { Chip } from "./Chip";
import { sentence } from "./Notice";

interface ListProps {
  name: string;
  scope: Params;
  offered: (choices: Choices) => Choice[];
  onPick: (value: string) => void;
}

const LISTED = 200;

export function Picker(props: ListProps & { value: string }): JSX.Element {
  const { name, value, onPick } = props;
  return (
    <Chip name={name} value={value} onClear={value !== "" && (() => onPick(""))}>
      {(close) => (
        <ChoiceList
          {...props}
          onPick={(picked) => {
            close();
            onPick(picked);
          }}
        />
      )}
    </Chip>
  );
}

/** Every label's values, as "key=value". */
export function labelChoices({ labels }: Choices): Choice[] {
  return Object.entries(labels).flatMap(([key, values]) =>
    values.map(({ value, amount }) => ({ value: `${key}=${value}`, amount })),
  );
}

function ChoiceList({ name, scope, offered, onPick }: ListProps): JSX.Element {
  const { answer, error } = useAnswer("choices", scope);
  const [search, setSearch] = useState("");
  const [cursor, setCursor] = useState(0);
  const id = useId();
  const all = answer ? offered(answer) : [];
  const found = all.filter(({ value }) => value.toLowerCase().includes(search.toLowerCase()));
  const listed = found.slice(0, LISTED);
  const most = largest(all.map(({ amount }) => amount));
  useEffect(() => {
    document.getElementById(`${id}-${cursor}`)?.scrollIntoView({ block: "nearest" });
  }, [cursor]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      const next = cursor + (event.key === "ArrowDown" ? 1 : -1);
      setCursor(Math.max(0, Math.min(listed.length - 1, next)));
    } else if (event.key === "Enter" && listed[cursor]) {
      event.preventDefault();
      onPick(listed[cursor].value);
    }
  };

  return (
    <div class="choices">
      <input
        type="text"
        role="combobox"
        aria-label={name}
        aria-expanded
        aria-controls={id}
        aria-activedescendant={`${id}-${cursor}`}
        placeholder="Type to narrow"
        value={search}
        onInput={(event) => {
          setSearch(event.currentTarget.value);
          setCursor(0);
        }}
        onKeyDown={onKeyDown}
      />
      <ul id={id} role="listbox" tabIndex={-1}>
        {listed.map(({ value, amount }, at) => (
          <li
            id={`${id}-${at}`}
            role="option"
            aria-selected={at === cursor}
            onMouseMove={() => setCursor(at)}
            onClick={() => onPick(value)}
          >
            <span>{value}</span>
            <Bar share={amount / most} />
          </li>
        ))}
      </ul>
      {found.length > LISTED && <p>Type to find the other {found.length - LISTED}.</p>}
      {found.length === 0 && (
        <p>
          {error
            ? sentence(error)
            : answer
              ? "None here. Widen the range, or clear a filter."
              : "Loading…"}
        </p>
      )}
    </div>
  );
}
