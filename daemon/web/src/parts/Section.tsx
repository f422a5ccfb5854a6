import type { ComponentChildren, JSX } from "preact";

interface Props {
  title: string;
  /** What the reader needs to know to read it. */
  about?: string;
  /** Beside the title. */
  controls?: ComponentChildren;
  children: ComponentChildren;
}

/** A titled part of a view that scrolls as a whole. */
export function Section({ title, about, controls, children }: Props): JSX.Element {
  return (
    <section class="section" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {controls}
      </header>
      {about && <p class="muted">{about}</p>}
      {children}
    </section>
  );
}
