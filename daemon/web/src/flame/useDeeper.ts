// Asks for what a cut tree lacks at a zoom. Two answers are joined only if their figures agree.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Flame } from "../api/answers";
import { askAfresh } from "../api/client";
import type { Params } from "../state/address";
import { encodePath, followPath, pathTo } from "./box";
import type { Branch } from "./branch";
import { callToDeepen, graft, haveSameSamples, ungrafted, type Grafted } from "./graft";

const MOST_CALLS = 1_000_000;
/** How long to wait for late samples, each time that two answers differ. */
const PAUSES_MS = [0, 2000, 5000];

interface Shown extends Grafted {
  /** How often in a row the answers have differed. */
  misses?: number;
}

export interface Deeper {
  shown: Grafted;
  isLoading: boolean;
  error: string;
  retry: () => void;
  loadAll: () => void;
}

type Ask = (more?: Params) => Promise<Flame>;

const allCalls = async (ask: Ask): Promise<Shown> => ungrafted(await ask({ limit: MOST_CALLS }));

async function deepen({ misses = 0, ...shown }: Shown, box: Branch, ask: Ask): Promise<Shown> {
  const deep = await ask({
    under: pathTo(box)
      .slice(1)
      .map(({ label }) => label),
  });
  if (haveSameSamples(shown.flame, deep)) {
    return graft(shown, box, deep) ?? allCalls(ask);
  }
  // Samples of the range have arrived or expired since the first answer, so that is replaced.
  if (misses === PAUSES_MS.length) {
    throw new Error("the samples of this range keep changing: choose one that ends earlier");
  }
  await new Promise((resolve) => setTimeout(resolve, PAUSES_MS[misses]));
  const renewed = ungrafted(await ask());
  const path = encodePath(box);
  const again = followPath(renewed.root, path);
  const fits =
    encodePath(again) === path &&
    callToDeepen(renewed, path) === again &&
    haveSameSamples(renewed.flame, deep);
  return (
    (fits ? graft(renewed, again, deep) : null) ?? {
      ...renewed,
      misses: misses + 1,
    }
  );
}

/** Nothing is asked while `question` is null. A long path takes several steps, each as far as it can. */
export function useDeeper(answer: Flame, question: Params | null, zoom: string): Deeper {
  const first = useMemo(() => ungrafted(answer), [answer]);
  const [later, setLater] = useState<{ answer: Flame; shown: Shown } | null>(null);
  const shown: Shown = later?.answer === answer ? later.shown : first;
  const [isLoading, setLoading] = useState(false);
  const [error, setError] = useState("");
  const latest = useRef<AbortController | null>(null);
  const box = useMemo(() => callToDeepen(shown, zoom), [shown, zoom]);
  const canAsk = question !== null;

  const run = (task: ((ask: Ask) => Promise<Shown>) | null): void => {
    latest.current?.abort();
    const { signal } = (latest.current = new AbortController());
    const ask: Ask = (more) => askAfresh("flame", { ...question, ...more }, { wanted: signal });
    setError("");
    setLoading(canAsk && task !== null);
    if (canAsk && task) {
      task(ask).then(
        (next) => !signal.aborted && setLater({ answer, shown: next }),
        (failure: Error) => {
          if (!signal.aborted) {
            setError(failure.message);
            setLoading(false);
          }
        },
      );
    }
  };
  useLayoutEffect(() => {
    run(box && ((ask) => deepen(shown, box, ask)));
    return () => latest.current?.abort();
  }, [shown, box, canAsk]);

  return {
    shown,
    isLoading,
    error,
    retry: () => setLater({ answer, shown: { ...shown, misses: 0 } }),
    loadAll: () => run(allCalls),
  };
}
