// Fits a function's name into a box.
import { splitName } from "../text/names";

export const LABEL_FONT = "11.5px Inter, system-ui, sans-serif";

// Adding up characters is much faster than measuring each text, and kerning only makes it narrower.
const characterWidths: number[] = [];

/** How many of the text's characters fit. */
function fitting(context: CanvasRenderingContext2D, text: string, room: number): number {
  for (let at = 0; at < text.length; at++) {
    room -= characterWidths[text.charCodeAt(at)] ??= context.measureText(text[at]).width;
    if (room < 0) {
      return at;
    }
  }
  return text.length;
}

/** Drops the namespace, then the class, and only then cuts the rest short. */
export function fitLabel(context: CanvasRenderingContext2D, name: string, room: number): string {
  const [, short] = splitName(name);
  const method = short.includes("::") ? short.slice(short.lastIndexOf("::") + 2) : short;
  const whole = [name, short, method].find((text) => fitting(context, text, room) === text.length);
  if (whole !== undefined) {
    return whole;
  }
  const length = fitting(context, `…${method}`, room) - 1;
  // The cut may fall between the two halves of a character such as an emoji.
  return length < 3 ? "" : `${method.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…`;
}
