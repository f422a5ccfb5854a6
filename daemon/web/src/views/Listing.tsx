// A function's lines with their time, and with its source if the server could read that.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { LineRow, Lines } from "../api/answers";
import { isEmbedded } from "../api/embedded";
import { sentence } from "../parts/Notice";
import { href, param, toView } from "../state/address";
import { countedUnit, formatAmount, formatFigure, largest, percent } from "../text/format";
import { choose, placeOf, splitName } from "../text/names";

const NO_SOURCE = isEmbedded
  ? "This file has no source text, since it was exported without a source root."
  : "A daemon serves no source. A page that is served from a checkout shows it.";
const NAMED_CALLS = 2;
const COMMENT = /^\s*(\/\/|#(?!\[)|\/?\*)/;

export function Listing({ lines }: { lines: Lines }): JSX.Element {
  const amount = (value: number): string => formatAmount(value, lines.unit);
  const figure = (value: number): string => (value > 0 ? formatFigure(value, lines.unit) : "");
  const unit = <span class="unit">{countedUnit(lines.unit)}</span>;
  const most = largest(lines.rows.map((row) => row.total_seconds));
  const hasSource = lines.rows.some((row) => row.source !== null);
  const linked = lines.rows.find((row) => String(row.line) === param("line"));
  const centred = linked ?? lines.rows.find((row) => row.total_seconds === most);
  const centre = useRef<HTMLTableRowElement>(null);
  useLayoutEffect(() => void centre.current?.scrollIntoView({ block: "center" }), [linked?.line]);

  return (
    <>
      <div class="toolbar">
        <h2 class="clipped">{lines.name}</h2>
        <span class="muted clipped">{placeOf(lines)}</span>
        <span class="spacer" />
        <a href={href(toView("flame", { ...choose(lines), graph: "callers" }))}>
          Callers and callees →
        </a>
      </div>
      {(lines.source_note || !hasSource) && (
        <p class={hasSource ? "warning" : "hint"}>{sentence(lines.source_note) || NO_SOURCE}</p>
      )}
      <div class="listing" tabIndex={0}>
        <table aria-label="Lines">
          <thead>
            <tr>
              <th class="number" title="With the internal functions that the line calls">
                Self{unit}
              </th>
              <th class="number">Total{unit}</th>
              <th class="number">Line</th>
              <th>{hasSource ? "Source" : "Mostly in"}</th>
            </tr>
          </thead>
          <tbody>
            {lines.rows.map((row, at) => (
              <tr
                class={hasSource && at > 0 && lines.rows[at - 1].line < row.line - 1 ? "gap" : ""}
                ref={row === centred ? centre : undefined}
                aria-current={row === linked || undefined}
                style={{ "--heat": Math.sqrt(row.total_seconds / most) }}
              >
                <td class="number">{figure(row.self_seconds)}</td>
                <td class="number">{figure(row.total_seconds)}</td>
                <td class="number muted">{row.line}</td>
                <td>
                  {row.source !== null && (
                    <code class={COMMENT.test(row.source) ? "comment" : ""}>{row.source}</code>
                  )}
                  <Mostly row={row} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <footer class="footer">
        {amount(lines.total_seconds)} in all, {percent(lines.total_seconds, lines.profile_seconds)}{" "}
        of the profile
        {lines.other_versions_seconds > 0 &&
          ` · ${amount(lines.other_versions_seconds)} more in other versions of the file`}
      </footer>
    </>
  );
}

/** What a line's time went into. */
function Mostly({ row }: { row: LineRow }): JSX.Element {
  const callees = [
    ...row.calls.map(({ name, file, total_seconds }) => ({ name, file, seconds: total_seconds })),
    ...row.inside.map(({ name, self_seconds }) => ({ name, file: "", seconds: self_seconds })),
  ]
    .sort((a, b) => b.seconds - a.seconds)
    .filter(({ name }, at, all) => all.findIndex((other) => other.name === name) === at)
    .slice(0, NAMED_CALLS);
  return (
    <span class="mostly">
      {callees.map((callee) => (
        <span>
          {Math.round(100 * Math.min(1, callee.seconds / row.total_seconds))}%{" "}
          <a href={href(choose(callee))} title={callee.name}>
            {splitName(callee.name)[1]}
          </a>
        </span>
      ))}
      {callees.length === 0 && row.opcode && <span>{row.opcode}</span>}
    </span>
  );
}
