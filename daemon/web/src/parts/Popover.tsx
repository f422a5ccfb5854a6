import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  button: ComponentChildren;
  class?: string;
  title?: string;
  id?: string;
  /** Is only called while it is open. */
  children: (close: () => void) => ComponentChildren;
}

/** The pixels that a panel keeps from the edge of the window. */
const EDGE = 8;

/** A button with a panel that takes the focus, and closes on Escape or when the user turns away. */
export function Popover(props: Props): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const whole = useRef<HTMLDivElement>(null);
  const button = useRef<HTMLButtonElement>(null);
  const panel = useRef<HTMLDivElement>(null);
  const close = (): void => {
    setOpen(false);
    button.current?.focus();
  };

  useLayoutEffect(() => {
    if (!panel.current) {
      return;
    }
    const beyond = panel.current.getBoundingClientRect().right - (document.body.clientWidth - EDGE);
    panel.current.style.left = `${-Math.max(0, beyond)}px`;
    (panel.current.querySelector<HTMLElement>("input, button") ?? panel.current).focus();
    const listening = new AbortController();
    const closeIfOutside = ({ target }: Event): void => {
      if (!whole.current!.contains(target as Node)) {
        setOpen(false);
      }
    };
    for (const type of ["pointerdown", "focusin"]) {
      addEventListener(type, closeIfOutside, { signal: listening.signal });
    }
    return () => listening.abort();
  }, [isOpen]);

  return (
    <div ref={whole} class="popover" onKeyDown={(event) => event.key === "Escape" && close()}>
      <button
        ref={button}
        type="button"
        id={props.id}
        class={props.class}
        title={props.title}
        aria-label={props.title}
        aria-haspopup="dialog"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        {props.button}
      </button>
      {isOpen && (
        <div ref={panel} class="popover-panel" role="dialog" tabIndex={-1}>
          {props.children(close)}
        </div>
      )}
    </div>
  );
}
