// The empty, loading and error states.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Answer } from "../api/answers";
import { refresh } from "../api/client";
import { fileIndex, isEmbedded, NOT_IN_FILE } from "../api/embedded";
import type { Asked } from "../api/useAnswer";
import { encode, go, href, param, selector } from "../state/address";
import { setup } from "../state/setup";
import { NotInFile } from "./FileBar";
import { useNow } from "./useNow";

interface NoticeProps {
  title: string;
  isError?: boolean;
  children?: ComponentChildren;
}

export function Notice({ title, isError, children }: NoticeProps): JSX.Element {
  return (
    <div class={isError ? "notice error" : "notice"} role={isError ? "alert" : "status"}>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** The server's messages begin in lower case and have no full stop. */
export function sentence(message: string): string {
  return (
    message && message[0].toUpperCase() + message.slice(1) + (message.endsWith(".") ? "" : ".")
  );
}

function NextSteps({ retry }: { retry: string }): JSX.Element {
  const cleared = Object.fromEntries(Object.keys(selector()).map((name) => [name, null]));
  const isDaemon = setup.value?.file === null;
  return (
    <div class="actions">
      {!isEmbedded && <button onClick={refresh}>{retry}</button>}
      {encode(selector()) && <button onClick={() => go(cleared)}>Clear the filters</button>}
      {isDaemon && param("since") !== "7d" && param("view") !== "live" && (
        <button onClick={() => go({ since: "7d", until: null })}>Show the last 7 days</button>
      )}
    </div>
  );
}

/** Appears once an answer has been awaited for some seconds. */
function StillWaiting(): JSX.Element | null {
  const [start] = useState(Date.now);
  const seconds = Math.round((useNow() - start) / 1000);
  return seconds < 5 ? null : (
    <p class="hint waiting">
      Still reading the range, for {seconds} s now.{" "}
      {setup.value?.file === null && !param("estimate") && (
        <a href={href({ estimate: 1 })}>Get an estimate sooner</a>
      )}
    </p>
  );
}

interface LoadedProps<T> {
  asked: Asked<T>;
  /** The heading for an answer that has nothing to show, and false for any other. */
  empty?: (answer: T) => string | false;
  /** Why the answer may be partial, if that is not for want of stored data. */
  partial?: string;
  children: (answer: T) => ComponentChildren;
}

/** Shows an answer once there is one. While the next loads, the last stays, dimmed. */
export function Loaded<T extends Answer>(props: LoadedProps<T>): JSX.Element {
  const { asked, empty, children } = props;
  const { answer, error, loading } = asked;
  const emptyTitle = answer && empty?.(answer);
  const whyPartial =
    props.partial ??
    (setup.value?.file && fileIndex?.source !== ""
      ? "a part of the file could not be read"
      : "some stored data is missing or damaged");
  return (
    <div class="loaded" aria-busy={loading}>
      {loading && <StillWaiting key={encode(selector())} />}
      {answer?.partial && (
        <p class="warning" role="status">
          This is partial: {whyPartial}.
        </p>
      )}
      {answer?.estimated_from !== undefined ? (
        <p class="warning" role="status">
          {sentence(answer.note)}{" "}
          {!isEmbedded && (
            <>
              <a href={href({ estimate: null })}>Get the exact answer</a>, which may take much
              longer.
            </>
          )}
        </p>
      ) : (
        answer?.note && emptyTitle === false && <p class="hint">{sentence(answer.note)}</p>
      )}
      {error === NOT_IN_FILE ? (
        <NotInFile />
      ) : error ? (
        <Notice title="That did not work" isError>
          <p>{sentence(error)}</p>
          <NextSteps retry="Try again" />
        </Notice>
      ) : !answer ? (
        <div class="notice waiting" role="status">
          <h2>Loading…</h2>
          <p>A shorter range, or one service, is quicker.</p>
        </div>
      ) : emptyTitle ? (
        <Notice title={emptyTitle}>
          <p>{sentence(answer.note)}</p>
          <NextSteps retry="Look again" />
        </Notice>
      ) : (
        children(answer)
      )}
    </div>
  );
}
