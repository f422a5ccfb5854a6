// Puts questions to the query API, and keeps the answers until the next refresh.
import { signal } from "@preact/signals";
import { encode, type Params } from "../state/address";
import { forgetSetup } from "../state/setup";
import { embeddedAnswer, isEmbedded } from "./embedded";
import { forgetRanges, withFixedRange } from "./range";
import { fetchJson, keepToken, send, urlOf, type Patience } from "./transport";

export { tokenState } from "./transport";

const KEPT_ANSWERS = 12;

/** Rises when every answer on the page should be asked for again. */
export const generation = signal(0);

interface Kept {
  answer: Promise<unknown>;
  /** Until the answer has come, this ends the request. */
  pending?: AbortController;
  askers: number;
}

const kept = new Map<string, Kept>();

export function refresh(): void {
  kept.clear();
  forgetSetup();
  forgetRanges();
  generation.value += 1;
}

export function setToken(token: string): void {
  keepToken(token);
  refresh();
}

export function keyOf(endpoint: string, question: Params): string {
  return `${endpoint}?${encode(question)}`;
}

/** The types name every amount as if it were seconds. In other units it has their suffix. */
function nameAsSeconds(value: object, suffix: string): void {
  const members = value as Record<string, unknown>;
  // The long lists of a flame graph hold no objects.
  if (Array.isArray(value) && typeof value[0] !== "object") {
    return;
  }
  for (const [name, member] of Object.entries(members)) {
    if (typeof member === "object" && member) {
      nameAsSeconds(member, suffix);
    } else if (name.endsWith(suffix)) {
      members[`${name.slice(0, -suffix.length)}_seconds`] = member;
    }
  }
}

export async function askAfresh<T>(
  endpoint: string,
  question: Params,
  patience?: Patience,
): Promise<T> {
  const answer: { unit?: string } = isEmbedded
    ? embeddedAnswer(endpoint, question)
    : await fetchJson(urlOf(endpoint, await withFixedRange(question)), patience);
  if (answer.unit !== undefined && answer.unit !== "seconds") {
    nameAsSeconds(answer, answer.unit === "bytes" ? "_bytes" : "_count");
  }
  return answer as T;
}

function forget(key: string, entry: Kept): void {
  if (kept.get(key) === entry) {
    kept.delete(key);
  }
}

function begin(endpoint: string, question: Params): Kept {
  const pending = new AbortController();
  const entry: Kept = {
    answer: askAfresh(endpoint, question, { wanted: pending.signal }),
    pending,
    askers: 0,
  };
  entry.answer.then(
    () => delete entry.pending,
    () => forget(keyOf(endpoint, question), entry),
  );
  return entry;
}

/**
 * Recent answers are kept, so that going back is instant. A request that is no longer wanted is
 * ended, since the daemon works on it for as long as it stays open.
 */
export function ask<T>(endpoint: string, question: Params, wanted?: AbortSignal): Promise<T> {
  const key = keyOf(endpoint, question);
  const entry = kept.get(key) ?? begin(endpoint, question);
  kept.delete(key);
  kept.set(key, entry);
  if (kept.size > KEPT_ANSWERS) {
    kept.delete([...kept.keys()][0]);
  }
  const leave = (): void => {
    entry.askers -= 1;
    if (entry.askers === 0 && entry.pending) {
      forget(key, entry);
      entry.pending.abort();
    }
  };
  entry.askers += wanted ? 1 : 0;
  // The next view may want the same answer.
  wanted?.addEventListener("abort", () => setTimeout(leave));
  return entry.answer as Promise<T>;
}

/** Returns what the user should know about the file. A plain link could not carry the token. */
export async function download(question: Params): Promise<string> {
  const url = urlOf("download", await withFixedRange(question));
  const { headers, file } = await send(url, async (response) => ({
    headers: response.headers,
    file: await response.blob(),
  }));
  const link = document.createElement("a");
  link.download =
    /filename="([^"]+)"/.exec(headers.get("Content-Disposition") ?? "")?.[1] ?? "profile";
  link.href = URL.createObjectURL(file);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return headers.get("Hotframe-Partial") === "true"
    ? "the file is partial, since some data is missing or could not be read"
    : new URLSearchParams(`note=${headers.get("Hotframe-Note") ?? ""}`).get("note")!;
}
