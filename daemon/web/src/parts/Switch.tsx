import type { JSX } from "preact";
import { go, param, type Params } from "../state/address";

interface Props {
  /** In the URL. */
  name: string;
  title: string;
  options: readonly (readonly [value: string, title: string])[];
  /** What is in force, if that is not what the URL says. */
  inForce?: string;
  /** What else changes with it. */
  also?: Params;
}

/** One of a few choices, side by side. */
export function Switch({ name, title, options, inForce = param(name), also }: Props): JSX.Element {
  return (
    <div class="switch" role="group" aria-label={title}>
      {options.map(([value, words]) => (
        <button
          type="button"
          aria-pressed={inForce === value}
          onClick={() => go({ ...also, [name]: value })}
        >
          {words}
        </button>
      ))}
    </div>
  );
}
