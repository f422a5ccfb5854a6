// The keys that work everywhere, and the list of all keys.
import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { refresh } from "../api/client";
import { isEmbedded } from "../api/embedded";
import { go } from "../state/address";
import { isOffered, toTab, VIEWS } from "../views/views";
import { Icon } from "./Icon";
import { Popover } from "./Popover";

const KEYS = [
  ["1 … 9", "Go to a view"],
  ["/", "Search functions"],
  ["i", "Open a request by its id"],
  ...(isEmbedded
    ? []
    : [
        ["r", "Refresh"],
        ["d", "Download"],
      ]),
  ["← ↑ → ↓", "Move in a graph, chart or table"],
  ["Enter", "Zoom to a box, or open a row"],
  ["Esc", "Reset the zoom, or close a menu"],
  ["Shift ← →", "Select a range in a chart, then Enter"],
];

const ACTIONS: Record<string, (() => void) | undefined> = {
  "/": () => document.getElementById("search")?.focus(),
  "?": () => document.getElementById("keys")?.click(),
  d: () => document.getElementById("download")?.click(),
  i: () => document.getElementById("request-box")?.focus(),
  r: refresh,
};

function onKeyDown(event: KeyboardEvent): void {
  const view = VIEWS[Number(event.key) - 1];
  const action = view && isOffered(view) ? () => go(toTab(view)) : ACTIONS[event.key];
  const isTyping = event.target instanceof HTMLInputElement;
  if (action && !isTyping && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
}

export function useShortcuts(): void {
  useLayoutEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}

export function ShortcutList(): JSX.Element {
  return (
    <Popover id="keys" class="quiet square" title="Keyboard" button={<Icon name="keys" />}>
      {() => (
        <dl class="keys">
          {KEYS.map(([keys, meaning]) => (
            <>
              <dt>
                <kbd>{keys}</kbd>
              </dt>
              <dd>{meaning}</dd>
            </>
          ))}
        </dl>
      )}
    </Popover>
  );
}
