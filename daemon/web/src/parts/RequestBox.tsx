import type { JSX } from "preact";
import { go, toView } from "../state/address";

/** Opens a request by its id, the start of that, or its trace's id. */
export function RequestBox(): JSX.Element {
  return (
    <form
      class="request-box"
      onSubmit={(event) => {
        event.preventDefault();
        const box = event.currentTarget.querySelector("input")!;
        if (box.value.trim()) {
          go(toView("routes", { request: box.value.trim() }));
          box.select();
        }
      }}
    >
      <input
        id="request-box"
        type="text"
        aria-label="Open a request by its id or trace id"
        placeholder="Request or trace id"
        enterKeyHint="go"
        spellcheck={false}
        autocomplete="off"
      />
    </form>
  );
}
