import { useLayoutEffect, useState } from "preact/hooks";
import type { Params } from "../state/address";
import type { Answers } from "./answers";
import { ask, askAfresh, generation, keyOf } from "./client";
import { BRIEF_PATIENCE_MS } from "./transport";

export interface Asked<T> {
  /** While a new one loads, this is the one before. */
  answer?: T;
  /** When it came, by the browser's clock. */
  answeredAtMs?: number;
  error?: string;
  loading: boolean;
}

/**
 * With `everyMs` it asks again that long after each answer, while the page is visible. It is
 * then for a question that is answered at once.
 */
export function useAnswer<Endpoint extends keyof Answers>(
  endpoint: Endpoint,
  question: Params,
  everyMs?: number,
): Asked<Answers[Endpoint]> {
  type T = Answers[Endpoint];
  const key = `${generation.value} ${keyOf(endpoint, question)}`;
  const [result, setResult] = useState<Omit<Asked<T>, "loading"> & { key: string }>({ key: "" });

  useLayoutEffect(() => {
    const wanted = new AbortController();
    let timer: number | undefined;
    const load = async (): Promise<void> => {
      const asking =
        everyMs === undefined
          ? ask<T>(endpoint, question, wanted.signal)
          : askAfresh<T>(endpoint, question, { wanted: wanted.signal, mostMs: BRIEF_PATIENCE_MS });
      const outcome = await asking.then(
        (answer) => ({ answer, answeredAtMs: Date.now() }),
        (error: Error) => ({ error: error.message }),
      );
      if (!wanted.signal.aborted) {
        setResult({ key, ...outcome });
        wait();
      }
    };
    const wait = (): void => {
      if (everyMs) {
        timer = setTimeout(() => (document.hidden ? wait() : void load()), everyMs);
      }
    };
    // Stopping the repeats keeps what is shown.
    if (everyMs || result.key !== key) {
      void load();
    }
    return () => {
      wanted.abort();
      clearTimeout(timer);
    };
  }, [key, everyMs]);

  const loading = result.key !== key;
  return {
    answer: result.answer,
    answeredAtMs: result.answeredAtMs,
    error: loading ? undefined : result.error,
    loading,
  };
}
