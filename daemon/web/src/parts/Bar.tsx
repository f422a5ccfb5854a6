import type { JSX } from "preact";
import type { StateSeconds } from "../api/answers";
import { percent } from "../text/format";

export const STATES = [
  ["cpu", "CPU"],
  ["runnable", "Runnable"],
  ["blocked", "Blocked"],
] as const;

export function Bar({ share }: { share: number }): JSX.Element {
  return (
    <span class="bar" aria-hidden="true">
      <i style={{ width: percent(share, 1) }} />
    </span>
  );
}

/** How some time divides among the states. It fills its room when that time is `whole`. */
export function StateBar({ states, whole }: { states: StateSeconds; whole: number }): JSX.Element {
  const all = states.cpu_seconds + states.blocked_seconds + states.runnable_seconds;
  const words = STATES.map(
    ([name, title]) => `${title} ${percent(states[`${name}_seconds`], all)}`,
  );
  return (
    <span class="bar" role="img" title={words.join(", ")}>
      {STATES.map(([name]) => (
        <i class={name} style={{ width: percent(states[`${name}_seconds`], whole) }} />
      ))}
    </span>
  );
}

/** A word with its colour. */
export function Key({ name, title }: { name: string; title: string }): JSX.Element {
  return (
    <span class="key">
      <i class={`swatch ${name}`} />
      {title}
    </span>
  );
}

export function Legend({ keys }: { keys: readonly (readonly [string, string])[] }): JSX.Element {
  return (
    <div class="legend">
      {keys.map(([name, title]) => (
        <Key name={name} title={title} />
      ))}
    </div>
  );
}
