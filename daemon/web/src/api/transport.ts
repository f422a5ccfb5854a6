// Fetches from the server, with the reading token where it wants one, and notices when it is away.
import { signal } from "@preact/signals";
import { encode, type Params } from "../state/address";

const TOKEN_KEY = `hotframe-token ${location.pathname}`;
/** A query may take minutes. So while one waits, the server is asked this often whether it lives. */
const PROBE_EVERY_MS = 2000;
/** For what the server answers without reading samples. */
export const BRIEF_PATIENCE_MS = 10_000;
const AWAY = "the server does not answer: check that it still runs";

export const tokenState = signal<"fine" | "missing" | "refused">("fine");

export function keepToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
  tokenState.value = "fine";
}

function authorization(): Record<string, string> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** The server then words its messages for the page, with times in the browser's zone. */
export function urlOf(endpoint: string, question: Params): string {
  return `api/v1/${endpoint}?${encode({ ...question, "for-page": -new Date().getTimezoneOffset() })}`;
}

let probe: Promise<boolean> | null = null;

/** Any response will do. Without cookies it has a connection of its own, behind no long query. */
function isServerAlive(): Promise<boolean> {
  const begin = async (): Promise<boolean> => {
    const ending = new AbortController();
    const timer = setTimeout(() => ending.abort(), BRIEF_PATIENCE_MS);
    const options = { credentials: "omit", redirect: "manual", signal: ending.signal } as const;
    const response = await fetch("api/v1/range", { ...options, headers: authorization() }).catch(
      () => null,
    );
    clearTimeout(timer);
    probe = null;
    return response !== null;
  };
  return (probe ??= begin());
}

class Refusal extends Error {}

async function refusalOf(response: Response): Promise<Refusal> {
  const body = (await response.json().catch(() => ({}))) as { error?: string };
  return new Refusal(body.error ?? `the server, or a proxy, answered ${response.status}`);
}

export interface Patience {
  /** Ends the request. */
  wanted?: AbortSignal;
  /** Without it, the request waits for as long as the server lives. */
  mostMs?: number;
}

/** `read` takes the body, which the server may also stop sending. */
export async function send<T>(
  url: string,
  read: (response: Response) => Promise<T>,
  { wanted, mostMs }: Patience = {},
): Promise<T> {
  wanted?.throwIfAborted();
  const ending = new AbortController();
  const end = (): void => ending.abort();
  wanted?.addEventListener("abort", end);
  const timer = mostMs
    ? setTimeout(end, mostMs)
    : setInterval(() => void isServerAlive().then((isAlive) => isAlive || end()), PROBE_EVERY_MS);
  try {
    const headers = authorization();
    const response = await fetch(url, { headers, signal: ending.signal });
    if (response.status === 401) {
      tokenState.value = headers.Authorization ? "refused" : "missing";
    }
    if (!response.ok) {
      throw await refusalOf(response);
    }
    return await read(response);
  } catch (error) {
    throw error instanceof Refusal ? error : new Error(AWAY);
  } finally {
    clearTimeout(timer);
    wanted?.removeEventListener("abort", end);
  }
}

export function fetchJson<T>(url: string, patience?: Patience): Promise<T> {
  return send(url, (response) => response.json() as Promise<T>, patience);
}
