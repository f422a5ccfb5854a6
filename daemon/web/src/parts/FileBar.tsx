// In an exported file this stands for the filters: it says what the file is of, and what it lacks.
import type { JSX } from "preact";
import type { FileIndex } from "../api/answers";
import { NOT_IN_FILE } from "../api/embedded";
import { encode, go, param, selector } from "../state/address";
import { formatPeriod, formatTime } from "../text/format";
import { IconButton } from "./Icon";

function describe({ source, made, since, until, selector: fixed, request }: FileIndex): string {
  const range =
    since !== null && until !== null
      ? formatPeriod(since, until)
      : (since !== null && `since ${formatTime(since)}`) ||
        (until !== null && `until ${formatTime(until)}`);
  return [request && "One request", source, range, ...fixed, `exported ${formatTime(made)}`]
    .filter(Boolean)
    .join(" · ");
}

export function FileBar({ index }: { index: FileIndex }): JSX.Element {
  const narrowed =
    param("request") || index.request ? [] : [...new URLSearchParams(encode(selector()))];
  const limits = index.limits_reached.join(" and ");
  return (
    <div class="filters file-bar" role="region" aria-label="This file">
      <span>{describe(index)}</span>
      {narrowed.map(([name, value]) => (
        <div class="chip chosen">
          <span class="muted">{name}</span> <b>{value}</b>
          <IconButton icon="close" title={`Clear ${name}`} onClick={() => go({ [name]: null })} />
        </div>
      ))}
      <span class="spacer" />
      <span class="muted">
        {limits && (
          <span class="problem">
            Some details are missing: the export reached its limit on {limits}.{" "}
          </span>
        )}
        {!index.request &&
          `This file has the main functions, routes and requests${index.has_source_text ? ", with source text" : ""}.`}
      </span>
    </div>
  );
}

export function NotInFile(): JSX.Element {
  const cleared = Object.fromEntries(Object.keys(selector()).map((name) => [name, null]));
  return (
    <div class="notice" role="status">
      <h2>{NOT_IN_FILE}</h2>
      <p>
        An exported file has only the main functions, routes and requests. For the rest, run{" "}
        <code>hotframe web</code> where it was made.
      </p>
      <div class="actions">
        <button onClick={() => history.back()}>Go back</button>
        {encode(selector()) && !param("request") && (
          <button onClick={() => go(cleared)}>Clear the filters</button>
        )}
      </div>
    </div>
  );
}
