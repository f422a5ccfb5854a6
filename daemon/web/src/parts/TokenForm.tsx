import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { setToken, tokenState } from "../api/client";
import { Notice } from "./Notice";

export function TokenForm(): JSX.Element {
  const isRefused = tokenState.value === "refused";
  const input = useRef<HTMLInputElement>(null);
  // A browser heeds `autofocus` only once for a page.
  useLayoutEffect(() => input.current!.focus(), []);
  return (
    <main>
      <Notice
        title={isRefused ? "That token was refused" : "This daemon wants its reading token"}
        isError={isRefused}
      >
        <p>Ask whoever runs it. The token is kept until you close this tab.</p>
        <form
          class="actions"
          onSubmit={(event) => {
            event.preventDefault();
            setToken(input.current!.value.trim());
          }}
        >
          <input
            ref={input}
            type="password"
            aria-invalid={isRefused}
            aria-label="Token"
            required
            pattern="\s*[!-~]+\s*"
          />
          <button class="primary">Open</button>
        </form>
      </Notice>
    </main>
  );
}
