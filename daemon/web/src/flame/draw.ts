// Paints the rows that are in view.
import { colour, isLight, mix } from "../state/theme";
import type { Box } from "./box";
import { fitLabel, LABEL_FONT } from "./labels";
import { ROW_HEIGHT, type Placed } from "./layout";

export interface Look<B> {
  /** As #rrggbb. */
  fill: (box: B) => string;
  /** Whether it fades, because others are being pointed out. */
  isFaded?: (box: B) => boolean;
  isOutlined?: (box: B) => boolean;
}

export interface Viewport {
  width: number;
  height: number;
  /** In pixels from the root. */
  scrolled: number;
}

const PADDING = 4;
const NARROWEST_LABEL = 30;

export function topOfRow(depth: number, { scrolled }: Viewport): number {
  return depth * ROW_HEIGHT - scrolled;
}

function remembered(derive: (fill: string) => string): (fill: string) => string {
  const known: Record<string, string> = {};
  return (fill) => (known[fill] ??= derive(fill));
}

export function draw<B extends Box<B>>(
  canvas: HTMLCanvasElement,
  viewport: Viewport,
  rows: Placed<B>[][],
  zoomedDepth: number,
  look: Look<B>,
): void {
  const { width, height, scrolled } = viewport;
  const ratio = devicePixelRatio;
  const snap = (pixels: number): number => Math.round(pixels * ratio) / ratio;
  if (canvas.width !== Math.round(width * ratio) || canvas.height !== Math.round(height * ratio)) {
    canvas.width = Math.round(width * ratio);
    canvas.height = Math.round(height * ratio);
  }
  const context = canvas.getContext("2d", { alpha: false })!;
  const [surface, muted, narrow] = ["surface", "muted", "narrow"].map(colour);
  const [darkInk, lightInk] = ["dark-ink", "light-ink"].map(colour);
  const fade = remembered((fill) => mix(fill, surface, 0.72));
  const inkOn = remembered((fill) => (isLight(fill) ? darkInk : lightInk));
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.fillStyle = surface;
  context.fillRect(0, 0, width + 1, height + 1);
  context.font = LABEL_FONT;
  context.strokeStyle = colour("ink");

  const lastDepth = Math.min(rows.length - 1, (scrolled + height) / ROW_HEIGHT);
  for (let depth = Math.floor(scrolled / ROW_HEIGHT); depth <= lastDepth; depth++) {
    const top = snap(topOfRow(depth, viewport));
    for (const { box, left, right } of rows[depth]) {
      const x = snap(left);
      const size = Math.max(snap(right) - x - 1, 1);
      if (!box) {
        context.fillStyle = narrow;
        context.fillRect(x, top, size, ROW_HEIGHT - 1);
        continue;
      }
      const isFaded = look.isFaded ? look.isFaded(box) : depth < zoomedDepth;
      const fill = look.fill(box);
      context.fillStyle = isFaded ? fade(fill) : fill;
      context.fillRect(x, top, size, ROW_HEIGHT - 1);
      if (look.isOutlined?.(box)) {
        context.strokeRect(x + 0.5, top + 0.5, size - 1, ROW_HEIGHT - 2);
      }
      if (size >= NARROWEST_LABEL) {
        context.fillStyle = isFaded ? muted : inkOn(fill);
        context.fillText(fitLabel(context, box.label, size - 2 * PADDING), x + PADDING, top + 13);
      }
    }
  }
}
