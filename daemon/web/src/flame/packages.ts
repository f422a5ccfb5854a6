// Colours by package: a plugin, a theme, a library or the application.
import { colour } from "../state/theme";
import { counted } from "../text/format";
import type { CallTree } from "./callTree";
import type { Colouring } from "./categories";

/** As many as style/colours.css has. */
const COLOURS = 8;

/** The application first, so that it keeps its colour, and then those with the widest functions. */
function packagesByWidth({ functions }: CallTree): string[] {
  const widest = functions.filter((each) => each.package).sort((a, b) => b.total - a.total);
  const names = new Set(widest.map((each) => each.package));
  return [...new Set(["application", ...names])].filter((name) => names.has(name));
}

export function byPackage(tree: CallTree): Colouring {
  const names = packagesByWidth(tree);
  const legend = names
    .slice(0, COLOURS)
    .map((name, at): [string, string] => [`package-${at + 1}`, name]);
  const keys = new Map(legend.map(([key, name]) => [name, key]));
  const keyOf = (name = ""): string => (name ? (keys.get(name) ?? "other-packages") : "other");
  if (names.length > COLOURS) {
    legend.push(["other-packages", counted(names.length - COLOURS, "other package")]);
  }
  return {
    fill: (box) => colour(keyOf(box.function?.package)),
    keyOf: (each) => keyOf(each.package),
    legend: [...legend, ["other", "No package"]],
  };
}
