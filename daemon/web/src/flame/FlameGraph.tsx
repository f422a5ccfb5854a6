// Boxes on a canvas, with zoom, scrolling, a tip and the keyboard.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Tip, type Point } from "../parts/Tip";
import { useSize } from "../parts/useSize";
import { theme } from "../state/theme";
import type { Box } from "./box";
import { draw, topOfRow, type Look, type Viewport } from "./draw";
import { boxAt, layOut, neighbour, ROW_HEIGHT } from "./layout";

interface Props<B> {
  name: string;
  zoomed: B;
  look: Look<B>;
  describe: (box: B) => ComponentChildren;
  onZoom: (box: B) => void;
  onReset: () => void;
}

const ROWS_ABOVE_ZOOM = 4;

export function FlameGraph<B extends Box<B>>(props: Props<B>): JSX.Element {
  const { zoomed, look } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(scroller);
  const [scrolled, setScrolled] = useState(0);
  const [cursor, setCursor] = useState<{ box: B; pointer?: Point } | null>(null);
  const rows = useMemo(() => layOut(zoomed, width), [zoomed, width]);
  const viewport: Viewport = { width, height, scrolled };

  const scrollTo = (pixels: number): void => {
    scroller.current!.scrollTop = pixels;
    setScrolled(scroller.current!.scrollTop);
  };
  useLayoutEffect(() => {
    const wanted = Math.max(0, zoomed.depth - ROWS_ABOVE_ZOOM) * ROW_HEIGHT;
    scrollTo(Math.min(wanted, Math.max(0, rows.length * ROW_HEIGHT - height)));
  }, [zoomed, height > 0]);

  useLayoutEffect(() => {
    // A zoom that scrolls comes straight back here, so it is drawn once.
    if (width > 0 && scrolled === scroller.current!.scrollTop) {
      draw(canvas.current!, viewport, rows, zoomed.depth, look);
      canvas.current!.dataset.zoomed = zoomed.label;
    }
  }, [rows, height, scrolled, look, theme.value]);

  const boxUnder = (event: MouseEvent): B | null => {
    const bounds = scroller.current!.getBoundingClientRect();
    const depth = Math.floor((event.clientY - bounds.top + scrolled) / ROW_HEIGHT);
    return boxAt(rows, depth, event.clientX - bounds.left);
  };

  const placed = cursor && rows[cursor.box.depth]?.find(({ box }) => box === cursor.box);

  const onKeyDown = (event: KeyboardEvent): void => {
    const from = placed?.box ?? zoomed;
    if (event.key === "Enter") {
      props.onZoom(from);
    } else if (event.key === "Escape") {
      props.onReset();
    } else if (event.key.startsWith("Arrow") && !event.altKey && !event.metaKey) {
      const box = neighbour(rows, from, event.key);
      const start = box.depth * ROW_HEIGHT;
      scrollTo(Math.max(start + ROW_HEIGHT - height, Math.min(start, scrolled)));
      setCursor({ box });
    } else {
      return;
    }
    event.preventDefault();
  };

  const top = cursor ? topOfRow(cursor.box.depth, viewport) : 0;
  const besideBox = (left: number): Point => {
    const bounds = scroller.current!.getBoundingClientRect();
    return { x: bounds.left + left, y: bounds.top + top + ROW_HEIGHT / 2 };
  };

  return (
    <div class="flame">
      <canvas ref={canvas} style={{ width: `${width}px`, height: `${height}px` }} />
      {placed && (
        <div
          class="flame-cursor"
          style={{
            top: `${top}px`,
            left: `${placed.left}px`,
            width: `${placed.right - placed.left}px`,
            height: `${ROW_HEIGHT}px`,
          }}
        />
      )}
      <div
        ref={scroller}
        class={`flame-scroller${placed ? " pointing" : ""}`}
        role="application"
        aria-label={`${props.name}. Arrow keys move, Enter zooms, Escape resets.`}
        tabIndex={0}
        onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
        onMouseMove={(event) => {
          const box = boxUnder(event);
          setCursor(box && { box, pointer: { x: event.clientX, y: event.clientY } });
        }}
        onMouseLeave={() => setCursor(null)}
        onBlur={() => setCursor(null)}
        onClick={(event) => {
          const box = boxUnder(event);
          if (box) {
            setCursor(null);
            props.onZoom(box);
          }
        }}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: `${rows.length * ROW_HEIGHT}px` }} />
      </div>
      <div aria-live="polite">
        {placed && (
          <Tip at={cursor.pointer ?? besideBox(placed.left)}>{props.describe(cursor.box)}</Tip>
        )}
      </div>
    </div>
  );
}
