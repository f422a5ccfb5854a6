// What is wrong, in the server's sentences. Each leads to its evidence and to its line of code.
import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Finding, Findings as FindingsAnswer } from "../../api/answers";
import { useAnswer } from "../../api/useAnswer";
import { LineLink } from "../../parts/links";
import { Loaded, sentence } from "../../parts/Notice";
import { Details } from "../../parts/Ranked";
import { Section } from "../../parts/Section";
import { href, scope } from "../../state/address";
import { formatTime } from "../../text/format";
import { placeOf } from "../../text/names";
import { addressOf, scopeOf, titleOf } from "./evidence";

const SHOWN_AT_FIRST = 10;
const SEVERITIES: Record<string, string | undefined> = {
  failure: "Fails",
  regression: "Got worse",
  cost: "Costly",
};

const followed = signal<{ address: string; finding: Finding } | null>(null);

export function Findings(): JSX.Element {
  const asked = useAnswer("findings", { ...scope(), limit: 0 });
  return (
    <Section title="Findings">
      <Loaded asked={asked} empty={() => false}>
        {(answer) => <FindingList answer={answer} />}
      </Loaded>
    </Section>
  );
}

function FindingList({ answer }: { answer: FindingsAnswer }): JSX.Element {
  const { rows } = answer;
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? rows : rows.slice(0, SHOWN_AT_FIRST);
  return (
    <>
      <ol class="findings" aria-label="Findings">
        {shown.map((finding) => (
          <FindingItem finding={finding} />
        ))}
      </ol>
      {rows.length === 0 && <p class="all-well">No findings: nothing here passes a threshold.</p>}
      {shown.length < rows.length && (
        <button class="quiet more" onClick={() => setWhole(true)}>
          Show {rows.length - shown.length} more
        </button>
      )}
      <details class="rules">
        <summary>What was looked for</summary>
        <p>{sentence(answer.looked_at)} Each of these would be a finding:</p>
        <ul>
          {answer.rules.map(({ text }) => (
            <li>{sentence(text)}</li>
          ))}
        </ul>
      </details>
    </>
  );
}

function Severity({ finding: { severity } }: { finding: Finding }): JSX.Element {
  return <span class={`tag is-${severity}`}>{SEVERITIES[severity] ?? severity}</span>;
}

function FindingItem({ finding }: { finding: Finding }): JSX.Element {
  const { evidence } = finding;
  const address = href(addressOf(finding.kind, evidence));
  return (
    <li>
      <Severity finding={finding} />
      <div>
        <p>{finding.text}</p>
        <Details
          of={[
            <a href={address} onClick={() => (followed.value = { address, finding })}>
              {titleOf(evidence)} →
            </a>,
            evidence.began !== null && `since ${formatTime(evidence.began)}`,
          ]}
        />
      </div>
    </li>
  );
}

/** Over the evidence of a finding, it says what the reader came for and where to go next. */
export function FollowedFinding(): JSX.Element | null {
  if (followed.value?.address !== href({})) {
    return null;
  }
  const { finding } = followed.value;
  const { place, measure, view } = finding.evidence;
  return (
    <aside class="followed" aria-label="Finding">
      <Severity finding={finding} />
      <p>{finding.text}</p>
      {place?.file && view !== "lines" && (
        <LineLink place={place} measure={measure} within={scopeOf(finding.evidence)}>
          Show the line, {placeOf(place)} →
        </LineLink>
      )}
    </aside>
  );
}
