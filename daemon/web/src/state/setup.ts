// What the page was opened on.
import { signal } from "@preact/signals";
import { fileIndex } from "../api/embedded";
import { fetchJson } from "../api/transport";

export interface Setup {
  /** The name of the file, or null for a daemon. */
  file: string | null;
  /** Only of another tool's file: the sample type that is shown at first, and all that it has. */
  measure: string;
  measures: string[];
}

export const setup = signal<Setup | null>(
  fileIndex && { file: fileIndex.source || "Exported", measure: "", measures: [] },
);

let asked: Promise<Setup> | null = null;

/** Asking makes the server read a file again that has changed, so it comes before any question. */
export function awaitSetup(): Promise<Setup> {
  return (asked ??= fetchJson<Setup>("setup.json").then(
    (found) => (setup.value = found),
    (error) => {
      asked = null;
      throw error;
    },
  ));
}

export function forgetSetup(): void {
  asked = null;
}
