// Focus and Ignore. Each may have several patterns, which all hold.
import type { JSX } from "preact";
import { go, params, withPattern } from "../state/address";
import { Chip } from "./Chip";

const KINDS = {
  focus: ["Focus", "Keep only the stacks with a matching function, file or package"],
  ignore: ["Ignore", "Drop the stacks with a matching function, file or package"],
} as const;

/** A chip for each pattern, and one that adds another. */
export function PatternPicker({ kind }: { kind: keyof typeof KINDS }): JSX.Element {
  const [name, meaning] = KINDS[kind];
  const patterns = params(kind);
  const change = (from: string, to: string): void =>
    go(
      from
        ? { [kind]: [...new Set(patterns.map((pattern) => (pattern === from ? to : pattern)))] }
        : withPattern(kind, to),
    );
  return (
    <>
      {[...patterns, ""].map((pattern, at) => (
        <Chip
          key={at}
          name={name}
          value={pattern}
          onClear={pattern !== "" && (() => change(pattern, ""))}
        >
          {(close) => (
            <form
              class="form"
              onSubmit={(event) => {
                event.preventDefault();
                change(pattern, event.currentTarget.querySelector("input")!.value);
                close();
              }}
            >
              <label>
                {meaning}
                <input
                  type="text"
                  placeholder="A name, or a regular expression"
                  spellcheck={false}
                  defaultValue={pattern}
                />
              </label>
              <button class="primary">Apply</button>
            </form>
          )}
        </Chip>
      ))}
    </>
  );
}
