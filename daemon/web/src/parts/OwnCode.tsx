import type { JSX } from "preact";
import { go, param } from "../state/address";

export function OwnCode(): JSX.Element {
  return (
    <label class="own-code" title="Count libraries and the framework for the code that called them">
      <input
        type="checkbox"
        checked={param("own") !== ""}
        onChange={() => go({ own: param("own") ? null : 1, zoom: null })}
      />
      Own code only
    </label>
  );
}
