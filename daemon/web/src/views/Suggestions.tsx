// Compare's first screen: the comparisons that one click begins.
import type { JSX } from "preact";
import type { Activity, Choices, Releases } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import { Loaded, Notice } from "../parts/Notice";
import { go, scope, selector, type Params } from "../state/address";
import { rangeOfSide } from "../state/sides";

const SUGGESTED = 3;

type Suggestion = [title: string, change: Params];

/** The newest deploy of each service, the latest first. */
function ofDeploys({ since, deploys, releases }: Releases, start: number): Suggestion[] {
  const hasServices = releases.some(({ service }) => service !== releases[0].service);
  return [...new Map(deploys.map((deploy) => [deploy.service, deploy])).values()]
    .sort((a, b) => b.time - a.time)
    .slice(0, SUGGESTED)
    .map(({ service, previous, release, time }) => [
      `${hasServices ? `${service}, p` : "P"}revious release against newest: ${previous} → ${release}`,
      {
        ...(hasServices && { service }),
        "base-label": `release=${previous}`,
        "new-label": `release=${release}`,
        // The previous release may have run only before the range.
        ...(time <= start && rangeOfSide("base", since, time)),
      },
    ]);
}

/** Releases have an order in time. Of any other label, the last two by their numbers. */
function ofLabels({ labels }: Choices, hasDeploys: boolean): Suggestion[] {
  return Object.entries(labels)
    .filter(([key, values]) => values.length > 1 && !(key === "release" && hasDeploys))
    .slice(0, SUGGESTED)
    .map(([key, values]) => {
      const [a, b] = values
        .map(({ value }) => value)
        .sort((x, y) => x.localeCompare(y, "en", { numeric: true }))
        .slice(-2);
      return [
        `${key}: ${a} against ${b}`,
        { "base-label": `${key}=${a}`, "new-label": `${key}=${b}` },
      ];
    });
}

function ofHalves({ start, step_seconds, steps }: Activity): Suggestion[] {
  const count = steps.cpu.length;
  const [middle, end] = [count >> 1, count].map((step) => start + step * step_seconds);
  const sides = { ...rangeOfSide("base", start, middle), ...rangeOfSide("new", middle, end) };
  return count > 1 ? [["First half against second", sides]] : [];
}

export function Suggestions(): JSX.Element {
  const activity = useAnswer("activity", selector());
  const choices = useAnswer("choices", scope());
  const releases = useAnswer("releases", scope());
  const error = activity.error ?? choices.error ?? releases.error;
  const answer = choices.answer && releases.answer && activity.answer;
  const suggest = (found: Activity): Suggestion[] => {
    const deploys = ofDeploys(releases.answer!, found.start);
    return [...deploys, ...ofLabels(choices.answer!, deploys.length > 0), ...ofHalves(found)];
  };
  return (
    <Loaded
      asked={{ answer, error, loading: activity.loading || choices.loading || releases.loading }}
      empty={({ note, steps, estimated_from }) =>
        note !== "" &&
        estimated_from === undefined &&
        steps.lost.every((lost) => !lost) &&
        "No samples"
      }
    >
      {(found) => (
        <Notice title="Choose what to compare">
          <p>
            Drag over each chart to give it a range, or pick a label for each, such as a version.
          </p>
          <div class="actions">
            {suggest(found).map(([title, change]) => (
              <button onClick={() => go(change)}>{title}</button>
            ))}
          </div>
        </Notice>
      )}
    </Loaded>
  );
}
