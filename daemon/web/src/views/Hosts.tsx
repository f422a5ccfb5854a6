// The hosts of a fleet, also those that have fallen silent, and the routes of the chosen one.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { HostRow, HostTotal } from "../api/answers";
import { useAnswer } from "../api/useAnswer";
import { Legend, StateBar, STATES } from "../parts/Bar";
import { numberColumn, textColumn } from "../parts/columns";
import { Loaded, sentence } from "../parts/Notice";
import { Table, type Column } from "../parts/Table";
import { go, param, params, requestSelector } from "../state/address";
import { setup } from "../state/setup";
import { counted, formatCount, formatPeak, formatSeconds, largest, percent } from "../text/format";
import { formatBytes } from "./Memory";
import { RouteTable } from "./RouteTable";

interface Host {
  name: string;
  /** Unless it has never forwarded. */
  contact?: HostRow;
  /** Unless it has nothing in the range. */
  total?: HostTotal;
}

const MOST_SKEW_SECONDS = 5;
const isHostLabel = (label: string): boolean => label.startsWith("host=");

function problemOf({ contact }: Host): string {
  if (contact?.silent) {
    return `Silent for ${formatSeconds(contact.silent_seconds)}`;
  }
  const isSkewed = Math.abs(contact?.clock_skew_seconds ?? 0) > MOST_SKEW_SECONDS;
  return sentence(contact?.error ?? "") || (isSkewed ? "Its clock is wrong" : "");
}

/** Those with a problem first, and then in the order of the totals. */
function joined(totals: HostTotal[], contacts: HostRow[]): Host[] {
  const hosts = new Map<string, Host>(
    totals.map((total) => [total.host, { name: total.host, total }]),
  );
  for (const contact of contacts) {
    hosts.set(contact.host, { ...hosts.get(contact.host), name: contact.host, contact });
  }
  return [...hosts.values()].sort((a, b) => Number(!problemOf(a)) - Number(!problemOf(b)));
}

export function Hosts(): JSX.Element {
  const others = params("label").filter((label) => !isHostLabel(label));
  const chosen = params("label").find(isHostLabel)?.replace("host=", "");
  const totals = useAnswer("host-totals", { ...requestSelector(), label: others, limit: 0 });
  const contacts = useAnswer("hosts", {});
  const hosts = useMemo(
    () => joined(totals.answer?.rows ?? [], contacts.answer?.rows ?? []),
    [totals.answer, contacts.answer],
  );
  const silent = hosts.filter(({ contact }) => contact?.silent).length;
  return (
    <Loaded asked={totals} empty={() => hosts.length === 0 && !contacts.loading && "No hosts"}>
      {() => (
        <div class="panes stacked">
          <section class="pane fitted" style={{ "--rows": hosts.length }}>
            <div class="toolbar">
              <h2>{counted(hosts.length, "host")}</h2>
              {silent > 0 && <span class="problem">{formatCount(silent)} silent</span>}
              {param("route") && <span class="muted clipped">Figures of {param("route")}</span>}
              {contacts.error && !setup.value?.file && (
                <span class="problem clipped">{sentence(contacts.error)}</span>
              )}
              <span class="spacer" />
              <Legend keys={STATES} />
            </div>
            <Table<Host>
              name="Hosts"
              rows={hosts}
              columns={columnsFor(hosts)}
              isChosen={({ name }) => name === chosen}
              onPick={({ name }) => go({ label: [...others, `host=${name}`] })}
            />
          </section>
          <section class="pane">
            <div class="toolbar">
              <h2 class="clipped">Routes of {chosen ?? "all hosts"}</h2>
              {!chosen && <span class="muted">Choose a host to see its own</span>}
            </div>
            <RoutesOfHost />
          </section>
        </div>
      )}
    </Loaded>
  );
}

function RoutesOfHost(): JSX.Element {
  return (
    <Loaded asked={useAnswer("routes", { ...requestSelector(), limit: 0 })}>
      {({ rows, note }) => <RouteTable rows={rows} empty={sentence(note)} />}
    </Loaded>
  );
}

function columnsFor(hosts: Host[]): Column<Host>[] {
  const busy = ({ cpu_seconds, runnable_seconds, blocked_seconds }: HostTotal): number =>
    cpu_seconds + runnable_seconds + blocked_seconds;
  const most = largest(hosts.map(({ total }) => (total ? busy(total) : 0)));
  const figure = (
    title: string,
    value: (host: Host) => number | undefined,
    format = formatSeconds,
  ) =>
    numberColumn<Host>(
      title,
      (host) => value(host) ?? -1,
      (shown) => (shown < 0 ? "" : format(shown)),
    );
  const served = (host: Host): HostTotal | undefined =>
    host.total?.requests ? host.total : undefined;
  const ofContact: Column<Host>[] = [
    {
      title: "State",
      order: (host) => problemOf(host) || "~",
      cell: (host) =>
        problemOf(host) ? (
          <span class="problem" title={problemOf(host)}>
            {problemOf(host)}
          </span>
        ) : (
          host.contact && <span class="muted">Reporting</span>
        ),
    },
    figure("Agents", ({ contact }) => contact?.agents, formatCount),
    {
      ...figure("Backlog", ({ contact }) => contact?.backlog_bytes || undefined, formatBytes),
      hint: "What it has not yet forwarded",
    },
    figure("Lost", ({ contact }) => contact?.lost_seconds || undefined),
  ];
  const [state, ...forwarding] = hosts.some(({ contact }) => contact) ? ofContact : [];
  return [
    textColumn("Host", ({ name }) => name),
    ...(state ? [state] : []),
    figure("Requests", ({ total }) => total?.requests, formatCount),
    figure("Failed", (host) => served(host)?.errors, formatCount),
    figure("p50", (host) => served(host)?.p50_seconds),
    figure("p95", (host) => served(host)?.p95_seconds),
    figure("Memory", (host) => served(host)?.peak_memory_bytes, formatPeak),
    {
      ...figure(
        "Runnable",
        ({ total }) =>
          total && busy(total) > 0 ? total.runnable_seconds / busy(total) : undefined,
        (share) => percent(share, 1),
      ),
      hint: "The share of its time in which it waited for a core",
    },
    {
      title: "By state",
      width: 140,
      order: ({ total }) => (total ? busy(total) : 0),
      cell: ({ total }) => total && <StateBar states={total} whole={most} />,
    },
    ...forwarding,
  ];
}
