import { useLayoutEffect, useState } from "preact/hooks";
import type { Params } from "../state/address";
import type { Answers } from "./answers";
import { ask, askAfresh, generation, urlOf } from "./client";

export interface Asked<T> {
  /** While a new one loads, this is the one before. */
  answer?: T;
  error?: string;
  loading: boolean;
}

/** With `everyMs` it asks again that long after each answer, while the page is visible. */
export function useAnswer<Endpoint extends keyof Answers>(
  endpoint: Endpoint,
  question: Params,
  everyMs?: number,
): Asked<Answers[Endpoint]> {
  type T = Answers[Endpoint];
  const url = urlOf(endpoint, question);
  const key = `${generation.value} ${url}`;
  const [result, setResult] = useState<{
    key: string;
    answer?: T;
    error?: string;
  }>({ key: "" });

  useLayoutEffect(() => {
    const wanted = new AbortController();
    let timer: number | undefined;
    const load = async (): Promise<void> => {
      const outcome = await (everyMs === undefined ? ask<T> : askAfresh<T>)(
        url,
        wanted.signal,
      ).then(
        (answer) => ({ answer }),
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
    error: loading ? undefined : result.error,
    loading,
  };
}
