// Numbers and times as people read them, to the same three digits as the hotframe command.

function threeDigits(value: number, unit: string): string {
  return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0) + unit;
}

function twoUnits(count: number, perLarge: number, large: string, small: string): string {
  const whole = Math.round(count);
  const rest = whole % perLarge;
  return `${Math.floor(whole / perLarge)}${large}${rest === 0 ? "" : rest + small}`;
}

export function formatSeconds(seconds: number): string {
  if (seconds <= 0) {
    return "0";
  }
  if (seconds < 999.5e-6) {
    return `${(seconds * 1e6).toFixed(0)}µs`;
  }
  if (seconds < 0.9995) {
    return threeDigits(seconds * 1e3, "ms");
  }
  if (seconds < 59.95) {
    return threeDigits(seconds, "s");
  }
  if (seconds < 3600) {
    return twoUnits(seconds, 60, "m", "s");
  }
  return seconds < 86400
    ? twoUnits(seconds / 60, 60, "h", "m")
    : twoUnits(seconds / 3600, 24, "d", "h");
}

function formatSize(bytes: number): string {
  const units = ["kB", "MB", "GB", "TB"];
  const power = units.findLastIndex((_, at) => bytes >= 999.5 * 1000 ** at);
  return power < 0
    ? `${Math.round(bytes)}B`
    : threeDigits(bytes / 1000 ** (power + 1), units[power]);
}

/** A request that was killed could not tell its peak, and has 0. */
export function formatPeak(bytes: number): string {
  return bytes > 0 ? formatSize(bytes) : "unknown";
}

const counts = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

export function formatCount(count: number): string {
  return counts.format(count);
}

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** What an answer counts. Empty for seconds and bytes, whose figures say it themselves. */
export function countedUnit(unit: string): string {
  return unit === "seconds" || unit === "bytes" ? "" : unit;
}

/** For a column whose heading has the `countedUnit`. */
export function formatFigure(amount: number, unit: string): string {
  const format = unit === "seconds" ? formatSeconds : unit === "bytes" ? formatSize : formatCount;
  return format(amount);
}

/** Of any measure, with its unit. */
export function formatAmount(amount: number, unit: string): string {
  return `${formatFigure(amount, unit)} ${countedUnit(unit)}`.trim();
}

/** In whole seconds or minutes, for a figure that keeps rising. */
export function formatAge(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  return seconds < 60 ? `${seconds}s` : formatSeconds(seconds - (seconds % 60));
}

export function percent(part: number, whole: number): string {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}

export function signed(value: number, format: (size: number) => string): string {
  return (value > 0 ? "+" : value < 0 ? "−" : "") + format(Math.abs(value));
}

/** "2026-03-01T14:30:00" in the browser's time zone. */
export function localTime(unixSeconds: number): string {
  const offset = new Date(unixSeconds * 1000).getTimezoneOffset() * 60;
  return new Date((unixSeconds - offset) * 1000).toJSON()?.slice(0, 19) ?? "";
}

/** With the date only if that is not today's. */
export function formatTime(unixSeconds: number): string {
  const [date, time] = localTime(unixSeconds).split("T");
  return localTime(Date.now() / 1000).startsWith(date) ? time : `${date} ${time}`;
}

export function formatPeriod(since: number, until: number): string {
  const [date, time] = localTime(until).split("T");
  return `${formatTime(since)} – ${localTime(since).startsWith(date) ? time : formatTime(until)}`;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function largest(values: readonly number[]): number {
  return values.reduce((most, value) => Math.max(most, value), 0);
}
