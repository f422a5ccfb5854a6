// Puts questions to the query API, with the reading token where the daemon wants one.
import { signal } from "@preact/signals";
import { encode, type Params } from "../state/address";

const TOKEN_KEY = `hotframe-token ${location.pathname}`;
const KEPT_ANSWERS = 12;

export const tokenState = signal<"fine" | "missing" | "refused">("fine");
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
  generation.value += 1;
}

export function setToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
  tokenState.value = "fine";
  refresh();
}

export function urlOf(endpoint: string, question: Params): string {
  return `api/v1/${endpoint}?${encode(question)}`;
}

async function send(url: string, wanted?: AbortSignal): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers: HeadersInit = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(url, { headers, signal: wanted }).catch(() => {
    throw new Error("The server does not answer. Check that hotframe web or hotframed still runs.");
  });
  if (response.status === 401) {
    tokenState.value = token ? "refused" : "missing";
  }
  if (!response.ok) {
    const body = (await response.json().catch(() => ({}))) as {
      error?: string;
    };
    throw new Error(body.error ?? `The server, or a proxy, answered ${response.status}.`);
  }
  return response;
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

export async function askAfresh<T>(url: string, wanted?: AbortSignal): Promise<T> {
  const answer = (await (await send(url, wanted)).json()) as { unit?: string };
  if (answer.unit !== undefined && answer.unit !== "seconds") {
    nameAsSeconds(answer, answer.unit === "bytes" ? "_bytes" : "_count");
  }
  return answer as T;
}

function forget(url: string, entry: Kept): void {
  if (kept.get(url) === entry) {
    kept.delete(url);
  }
}

function begin(url: string): Kept {
  const pending = new AbortController();
  const entry: Kept = {
    answer: askAfresh(url, pending.signal),
    pending,
    askers: 0,
  };
  entry.answer.then(
    () => delete entry.pending,
    () => forget(url, entry),
  );
  return entry;
}

/**
 * Recent answers are kept, so that going back is instant and views agree with each other. A request
 * that is no longer wanted is ended, since the daemon works on it for as long as it stays open.
 */
export function ask<T>(url: string, wanted?: AbortSignal): Promise<T> {
  const entry = kept.get(url) ?? begin(url);
  kept.delete(url);
  kept.set(url, entry);
  if (kept.size > KEPT_ANSWERS) {
    kept.delete([...kept.keys()][0]);
  }
  const leave = (): void => {
    entry.askers -= 1;
    if (entry.askers === 0 && entry.pending) {
      forget(url, entry);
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
  const response = await send(urlOf("download", question));
  const disposition = response.headers.get("Content-Disposition") ?? "";
  const link = document.createElement("a");
  link.download = /filename="([^"]+)"/.exec(disposition)?.[1] ?? "profile";
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return response.headers.get("Hotframe-Partial") === "true"
    ? "the file is partial, since some data is missing or could not be read"
    : new URLSearchParams(`note=${response.headers.get("Hotframe-Note") ?? ""}`).get("note")!;
}
