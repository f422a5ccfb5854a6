// Saves the samples behind the view in another tool's format.
import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { download } from "../api/client";
import { param, selector, type Params } from "../state/address";
import { setup } from "../state/setup";
import { Icon } from "./Icon";
import { sentence } from "./Notice";
import { Popover } from "./Popover";

const FORMATS = [
  ["pprof", "pprof"],
  ["speedscope", "speedscope"],
  ["firefox", "Firefox Profiler"],
  ["callgrind", "Callgrind"],
  ["folded", "Folded stacks"],
  ["svg", "SVG flame graph"],
];

type Subject = [title: string, question: Params];

const offered = signal<Subject[] | null>(null);

/** For a view that shows other samples than all that the filter bar chooses. */
export function useDownloads(subjects: Subject[]): void {
  useLayoutEffect(() => {
    offered.value = subjects;
    return () => {
      offered.value = offered.peek() === subjects ? null : offered.peek();
    };
  }, [JSON.stringify(subjects)]);
}

function subjects(): Subject[] {
  return param("request")
    ? [["This request", { request: param("request") }]]
    : (offered.value ?? [["The chosen samples", selector()]]);
}

/** The file has the views of every measure. That of another tool's profile is a choice of samples. */
function ofPage(): Params {
  const measure = setup.value?.measure ? param("measure") : null;
  return param("request") ? { request: param("request") } : { ...selector(), measure };
}

function FormatList({ close }: { close: () => void }): JSX.Element {
  const [status, setStatus] = useState("");
  const isBusy = useRef(false);
  const start = (question: Params, click: MouseEvent): void => {
    // A small file may be saved before the second click of a double click.
    if (isBusy.current || click.detail > 1) {
      return;
    }
    isBusy.current = true;
    setStatus("Preparing the file…");
    void download(question)
      .then(
        (note) => (note ? setStatus(sentence(note)) : close()),
        (error: Error) => setStatus(sentence(error.message)),
      )
      .finally(() => (isBusy.current = false));
  };
  return (
    <div class="menu">
      {subjects().map(([subject, question]) => (
        <div class="menu" role="group" aria-label={subject}>
          <h3>{subject}</h3>
          {FORMATS.map(([format, title]) => (
            <button type="button" onClick={(click) => start({ ...question, format }, click)}>
              {title}
            </button>
          ))}
        </div>
      ))}
      <div class="menu" role="group" aria-label="This page">
        <h3>This page</h3>
        <button type="button" onClick={(click) => start({ ...ofPage(), format: "html" }, click)}>
          One HTML file
        </button>
      </div>
      {status && <p role="status">{status}</p>}
    </div>
  );
}

export function Downloads(): JSX.Element {
  const face = (
    <>
      <Icon name="download" /> Download
    </>
  );
  return (
    <Popover id="download" class="quiet" button={face}>
      {(close) => <FormatList close={close} />}
    </Popover>
  );
}
