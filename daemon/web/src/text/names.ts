import type { FrameRow } from "../api/answers";
import { param, type Params } from "../state/address";

export type Place = FrameRow;
export type FunctionRef = Omit<Place, "line">;

/** Splits "App\Cart::total" or "src/a.php" before the part that says most. */
export function splitName(name: string): [prefix: string, rest: string] {
  const prefix = /^[^{[(<@ ]*[\\/]/.exec(name)?.[0] ?? "";
  return prefix === name ? ["", name] : [prefix, name.slice(prefix.length)];
}

export function placeOf({ file, line }: Omit<Place, "name">): string {
  return file && line > 0 ? `${file}:${line}` : file;
}

/** A call or an error, such as "[sql] COMMIT", has its server or its kind in place of a file. */
export function hasSourceFile({ name, file }: FunctionRef): boolean {
  return file !== "" && !/^\[\w+\] /.test(name);
}

/** As in `hotframe top`, a function is its name and its file. */
export function functionKey({ name, file }: FunctionRef): string {
  return `${name}\0${file}`;
}

/** A pprof file may have several functions of one name in a file. Their lines join their files. */
export function withNamesakesApart<T extends Place>(functions: T[]): T[] {
  const counts = new Map<string, number>();
  for (const key of functions.map(functionKey)) {
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return functions.map((each) =>
    counts.get(functionKey(each)) === 1 ? each : { ...each, file: placeOf(each), line: 0 },
  );
}

export function chosenFunction(): FunctionRef | null {
  return param("function") ? { name: param("function"), file: param("file") } : null;
}

/** It reads the address once, however many functions it is put to. */
export function testOfChosen(): (candidate: FunctionRef) => boolean {
  const chosen = chosenFunction();
  return ({ name, file }) => name === chosen?.name && file === chosen.file;
}

export function choose(chosen: FunctionRef | null): Params {
  return { function: chosen?.name, file: chosen?.file };
}

/** For `focus` and `ignore`. */
export function exactPattern(name: string): string {
  return `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}

/** Plain text in any letter case, or a /regular expression/. Throws if that is malformed. */
export function matcherOf(search: string): (name: string) => boolean {
  const source = /^\/(.+)\/$/.exec(search)?.[1];
  if (source) {
    const pattern = new RegExp(source, "i");
    return (name) => pattern.test(name);
  }
  const wanted = search.trim().toLowerCase();
  return (name) => name.toLowerCase().includes(wanted);
}

/** FNV-1a. */
export function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  }
  return hash >>> 0;
}

/** Five letters and digits that stand for a text in a URL. */
export function shortHash(text: string): string {
  return (hashOf(text) % 36 ** 5).toString(36).padStart(5, "0");
}
