// Colours by package: a plugin, a theme, a library or the application.
import { colour } from "../state/theme";
import { counted } from "../text/format";
import type { Branch } from "./branch";
import type { CallTree } from "./callTree";

/** As many as style/colours.css has. */
const COLOURS = 8;

/** The application first, so that it keeps its colour, and then those with the widest functions. */
function packagesByWidth({ functions }: CallTree): string[] {
  const widest = functions.filter((each) => each.package).sort((a, b) => b.total - a.total);
  const names = new Set(widest.map((each) => each.package));
  return [...new Set(["application", ...names])].filter((name) => names.has(name));
}

export function packageFill(tree: CallTree): (box: Branch) => string {
  const fills = new Map(
    packagesByWidth(tree).map((name, at) => [
      name,
      colour(at < COLOURS ? `package-${at + 1}` : "other-packages"),
    ]),
  );
  const none = colour("other");
  return (box) => fills.get(box.function?.package ?? "") ?? none;
}

export function packagesIn(tree: CallTree): [name: string, title: string][] {
  const names = packagesByWidth(tree);
  const keys = names
    .slice(0, COLOURS)
    .map((name, at): [string, string] => [`package-${at + 1}`, name]);
  if (names.length > COLOURS) {
    keys.push(["other-packages", counted(names.length - COLOURS, "other package")]);
  }
  return [...keys, ["other", "No package"]];
}
