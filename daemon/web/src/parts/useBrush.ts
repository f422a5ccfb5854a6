// Selecting some of a chart's steps, by dragging or with the keyboard.
import type { HTMLAttributes } from "preact";
import { useState } from "preact/hooks";
import type { Point } from "./Tip";

export interface Brush {
  /** The step that is pointed at, and where to put its tip. */
  cursor: { step: number; at: Point } | null;
  /** While selecting: the first step, and the one after the last. */
  span: [number, number] | null;
  handlers: HTMLAttributes<HTMLDivElement>;
}

const LEAST_DRAG_PIXELS = 4;

/** Without `onSelect` it only points. */
export function useBrush(
  steps: number,
  onSelect: ((first: number, end: number) => void) | null,
): Brush {
  const [cursor, setCursor] = useState<Brush["cursor"]>(null);
  const [anchor, setAnchor] = useState<{ step: number; x: number } | null>(null);
  const clamp = (step: number): number => Math.max(0, Math.min(steps - 1, step));
  const spanTo = (step: number): Brush["span"] =>
    anchor && [Math.min(anchor.step, step), Math.max(anchor.step, step) + 1];
  const stepAt = (event: PointerEvent): number => {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    return clamp(Math.floor(((event.clientX - left) / width) * steps));
  };
  const stop = (): void => {
    setAnchor(null);
    setCursor(null);
  };

  const handlers: Brush["handlers"] = {
    onPointerDown(event) {
      if (event.button === 0 && onSelect) {
        event.currentTarget.setPointerCapture(event.pointerId);
        setAnchor({ step: stepAt(event), x: event.clientX });
      }
    },
    onPointerMove(event) {
      setCursor({ step: stepAt(event), at: { x: event.clientX, y: event.clientY } });
    },
    onPointerUp(event) {
      stop();
      if (anchor && Math.abs(event.clientX - anchor.x) >= LEAST_DRAG_PIXELS) {
        onSelect?.(...spanTo(stepAt(event))!);
      }
    },
    onPointerLeave: stop,
    onBlur: stop,
    onKeyDown(event) {
      const from = cursor?.step ?? 0;
      const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: steps }[event.key];
      if (to !== undefined && !event.altKey && !event.metaKey) {
        event.preventDefault();
        const { left, width, bottom } = event.currentTarget.getBoundingClientRect();
        setAnchor(event.shiftKey && onSelect ? (anchor ?? { step: from, x: 0 }) : null);
        setCursor({ step: clamp(to), at: { x: left + (clamp(to) / steps) * width, y: bottom } });
      } else if (event.key === "Enter" && cursor) {
        stop();
        onSelect?.(...(spanTo(from) ?? [from, from + 1]));
      } else if (event.key === "Escape") {
        stop();
      }
    },
  };
  return { cursor, span: cursor && spanTo(cursor.step), handlers };
}
