// Light or dark. It follows the system until the user chooses, and is no part of a link.
import { computed, effect, signal } from "@preact/signals";

const systemQuery = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(systemQuery.matches);
systemQuery.addEventListener("change", (event) => (systemIsDark.value = event.matches));

const chosen = signal(localStorage.getItem("hotframe-theme"));

export const theme = computed(() => chosen.value ?? (systemIsDark.value ? "dark" : "light"));
effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

export function switchTheme(): void {
  chosen.value = theme.value === "dark" ? "light" : "dark";
  localStorage.setItem("hotframe-theme", chosen.value);
}

const colours = new Map<string, string>();

/** A colour of style/colours.css in the present theme, for a canvas. */
export function colour(name: string): string {
  const key = `${theme.peek()} ${name}`;
  if (!colours.has(key)) {
    colours.set(key, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`));
  }
  return colours.get(key)!;
}

function channelsOf(hex: string): number[] {
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

/** Goes the given share of the way from one #rrggbb colour to another. */
export function mix(from: string, to: string, share: number): string {
  const ends = channelsOf(to);
  const mixed = channelsOf(from).map((start, at) => Math.round(start + (ends[at] - start) * share));
  return `#${mixed.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}

/** Whether dark text has more contrast on it than light text. */
export function isLight(hex: string): boolean {
  const [red, green, blue] = channelsOf(hex).map((channel) => (channel / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18;
}
