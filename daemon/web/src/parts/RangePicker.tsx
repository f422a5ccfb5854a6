import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { refresh } from "../api/client";
import { fixedRange } from "../api/range";
import { go, param } from "../state/address";
import { setup } from "../state/setup";
import { formatPeriod, formatTime, localTime } from "../text/format";
import { Chip } from "./Chip";

const PRESETS = [
  ["5m", "Last 5 minutes"],
  ["15m", "Last 15 minutes"],
  ["", "Last hour"],
  ["6h", "Last 6 hours"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
];

const isUnix = (time: string): boolean => /^\d+$/.test(time);

/** A link may hold any time that the hotframe command takes. */
export function describeRange(since: string, until: string): string {
  if (isUnix(since) && isUnix(until)) {
    return formatPeriod(Number(since), Number(until));
  }
  const [from, to] = [since, until].map((time) => (isUnix(time) ? formatTime(Number(time)) : time));
  if (until) {
    return since ? `${from} – ${to}` : `Until ${to}`;
  }
  return presets().find(([preset]) => preset === since)?.[1] ?? `Since ${from}`;
}

function presets(): string[][] {
  return setup.value?.file ? [["", "Whole file"]] : PRESETS;
}

export function RangePicker(): JSX.Element {
  const [since, until] = [param("since"), param("until")];
  const clear = (): void => go({ since: null, until: null });
  const end = fixedRange.value?.open && `, to ${formatTime(fixedRange.value.until)}`;
  return (
    <Chip value={describeRange(since, until) + (end || "")} onClear={until !== "" && clear}>
      {(close) => {
        const pick = (from: string, to = ""): void => {
          close();
          go({ since: from, until: to });
          // "The last hour" is the one that ends now.
          if (!to) {
            refresh();
          }
        };
        return (
          <div class="menu">
            {presets().map(([preset, title]) => (
              <button type="button" onClick={() => pick(preset)}>
                {title}
              </button>
            ))}
            <hr />
            <RangeForm since={since} until={until} onPick={pick} />
          </div>
        );
      }}
    </Chip>
  );
}

interface FormProps {
  since: string;
  until: string;
  onPick: (since: string, until: string) => void;
}

export function RangeForm({ since, until, onPick }: FormProps): JSX.Element {
  const now = Math.floor(Date.now() / 1000);
  const [from, setFrom] = useState(localTime(isUnix(since) ? Number(since) : now - 3600));
  const [to, setTo] = useState(localTime(isUnix(until) ? Number(until) : now));
  const unix = (local: string): string => String(new Date(local).getTime() / 1000);
  const field = (title: string, value: string, set: (text: string) => void, min?: string) => (
    <label>
      {title}
      <input
        type="datetime-local"
        step={1}
        required
        min={min}
        value={value}
        onInput={(event) => set(event.currentTarget.value)}
      />
    </label>
  );
  return (
    <form
      class="form"
      onSubmit={(event) => {
        event.preventDefault();
        onPick(unix(from), unix(to));
      }}
    >
      {field("From", from, setFrom)}
      {field("To", to, setTo, from)}
      <button class="primary">Apply</button>
    </form>
  );
}
