import type { ComponentChildren, JSX } from "preact";
import { IconButton } from "../parts/Icon";
import { go, href, toView, withPattern } from "../state/address";
import { choose, exactPattern, placeOf, type Place } from "../text/names";

interface Props {
  chosen: Place;
  children?: ComponentChildren;
}

/** The chosen function in full, and where to go from it. */
export function FunctionCard({ chosen, children }: Props): JSX.Element {
  const pattern = exactPattern(chosen.name);
  return (
    <section class="card" aria-label="Chosen function">
      <IconButton icon="close" title="Choose none" onClick={() => go(choose(null))} />
      <h3>{chosen.name}</h3>
      {chosen.file && <p>{placeOf(chosen)}</p>}
      {children}
      <div class="actions">
        <a href={href(toView("flame", { graph: "callers" }))}>Callers and callees</a>
        <a href={href(toView("lines"))}>{chosen.file ? "Lines" : "Calling lines"}</a>
        <a href={href(withPattern("focus", pattern))} title="Keep only the stacks that have it">
          Focus
        </a>
        <a
          href={href({ ...withPattern("ignore", pattern), ...choose(null), zoom: null })}
          title="Drop the stacks that have it"
        >
          Ignore
        </a>
      </div>
    </section>
  );
}
