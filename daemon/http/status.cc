#include "daemon/http/status.h"

#include <unistd.h>

#include <algorithm>

#include "daemon/profile/tally.h"
#include "daemon/store/codec/segment.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/reader.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

// Six heartbeats.
constexpr std::chrono::seconds kSilence{60};

std::vector<ServiceRow> serviceRows(const std::vector<AgentInfo>& agents) {
  std::map<std::string, ServiceRow> services;
  for (const auto& agent : agents) {
    auto& row = services.try_emplace(agent.service, ServiceRow{agent.service}).first->second;
    ++row.agents;
    row.slowedAgents += agent.interval > agent.configuredInterval ? 1 : 0;
    row.intervalSeconds = std::max(row.intervalSeconds, toSeconds(agent.configuredInterval));
    row.longestIntervalSeconds = std::max(row.longestIntervalSeconds, toSeconds(agent.interval));
    row.agentCpuSeconds += toSeconds(agent.agentCpu);
  }
  std::vector<ServiceRow> rows;
  rows.reserve(services.size());
  for (auto& [name, row] : services) {
    rows.push_back(std::move(row));
  }
  return rows;
}

std::optional<double> unixTimeOf(std::optional<Second> time) {
  return time ? std::optional(toUnixTime(*time)) : std::nullopt;
}

StoreStatus storeStatus(const StoreReport& store, const StoreSummary& summary) {
  StoreStatus status{summary.location,
                     store.id(),
                     summary.bytes,
                     summary.retention.bytes,
                     toSeconds(summary.retention.age),
                     summary.segments};
  if (!summary.period.empty()) {
    status.oldest = toUnixTime(summary.period.first);
    status.newest = toUnixTime(summary.period.last);
  }
  status.maintenanceError = summary.error;
  status.setAside = summary.setAside;
  return status;
}

std::optional<ForwardingStatus> sendingStatus(const Courier& courier, const Outbox& outbox) {
  const auto state = courier.state();
  if (state.url.empty()) {
    return std::nullopt;
  }
  const auto backlog = outbox.backlog();
  return ForwardingStatus{state.url,     unixTimeOf(state.lastSuccess),
                          state.error,   backlog.segments,
                          backlog.bytes, unixTimeOf(backlog.oldest)};
}

std::map<std::string, std::uint64_t> allCounters(const Counters& ingest, const StoreCounters& store,
                                                 const NativeStatus& native) {
  auto counters = withProcessCounts(ingest);
  counters.unsentDropped += store.unsentSegmentsDropped;
  counters.compactions = store.compactions;
  counters.maintenanceFailures = store.maintenanceFailures;
  counters.damagedFiles = store.damagedFiles;
  counters.queriesOverLimit = store.queriesOverLimit;
  counters.nativeSamples = native.samples;
  counters.nativeUnresolved = native.unresolvedSamples;
  counters.nativeLost = native.lostRecords;
  counters.nativeThrottles = native.throttles;
  std::map<std::string, std::uint64_t> named;
  for (const auto& info : kCounters) {
    named.emplace(info.name, counters.*info.counter);
  }
  return named;
}

// One for each cause, with what the store has not been able to take.
std::vector<Loss> allLosses(const Host& host, const StoreSummary& store) {
  Tally tally;
  const auto add = [&](const std::vector<Loss>& losses) {
    for (const auto& loss : losses) {
      tally.add(Loss{.cause = loss.cause, .weight = loss.weight, .requests = loss.requests});
    }
  };
  add(store.losses);
  if (const auto unstored = host.ingest.unstored()) {
    add(unstored->lossesOfTime());
  }
  return tally.take().losses;
}

}  // namespace

StatusAnswer currentStatus(const Host& host) {
  const auto ingest = host.ingest.status();
  const auto store = host.store.summary();
  const auto native = host.nativeStatus();
  StatusAnswer answer{{},
                      HOTFRAME_VERSION,
                      host.name,
                      static_cast<std::uint32_t>(::getpid()),
                      toSeconds(std::chrono::steady_clock::now() - host.started),
                      host.agentSocket,
                      storeStatus(host.store, store),
                      ingest.agents.size()};
  answer.store.error = ingest.storeError;
  answer.services = serviceRows(ingest.agents);
  for (const auto& service : answer.services) {
    answer.slowedAgents += service.slowedAgents;
  }
  for (const auto& refusal : ingest.refusals) {
    answer.refusals.push_back(
        {refusal.reason, refusal.processes, refusal.last.pid, toUnixTime(refusal.lastSeen)});
  }
  answer.pauses = pauseRows(host);
  for (const auto& loss : allLosses(host, store)) {
    const auto& cause = describe(loss.cause);
    answer.lostSeconds += toSeconds(loss.weight);
    answer.losses.push_back({std::string(cause.name), std::string(cause.meaning),
                             toSeconds(loss.weight), loss.requests});
  }
  answer.counters = allCounters(ingest.counters, store.counters, native);
  answer.listen = host.url;
  answer.forwarding = sendingStatus(host.forwarder, host.outbox);
  for (const auto& pusher : host.pushers) {
    if (const auto status = sendingStatus(pusher, pusher.outbox())) {
      answer.pushing.push_back({*status, pusher.name()});
    }
  }
  answer.native = {native.event, native.seesKernel, native.processes, native.problems};
  try {
    for (const auto& record : host.inbox.hosts()) {
      ++answer.hosts;
      answer.silentHosts += currentSecond() - record.lastContact > kSilence ? 1 : 0;
    }
  } catch (const std::exception& error) {
    answer.partial = true;
    answer.store.error = answer.store.error.empty() ? error.what() : answer.store.error;
  }
  return answer;
}

StatusAnswer hostStatus(const Host& host, const Parameters& /*parameters*/) {
  host.ingest.flush();
  return currentStatus(host);
}

HostsAnswer listHosts(const Host& host, const Parameters& /*parameters*/) {
  HostsAnswer answer;
  for (const auto& record : host.inbox.hosts()) {
    auto report = decodeReport(record.details);
    if (report.error.empty() && report.host != record.host) {
      report.error = "another host is called " + quote(report.host) + ": rename one with --host";
    }
    const auto silence = std::max(currentSecond() - record.lastContact, std::chrono::seconds(0));
    answer.rows.push_back(
        {record.host, report.address, report.version, toUnixTime(record.lastContact),
         toSeconds(silence), silence > kSilence, report.agents, report.backlogSegments,
         report.backlogBytes, static_cast<double>(report.backlogSeconds),
         static_cast<double>(report.lostMs) / 1e3,
         (static_cast<double>(report.sentMs) - static_cast<double>(report.receivedMs)) / 1e3,
         report.error});
  }
  if (answer.rows.empty()) {
    answer.note =
        host.url.empty()
            ? forReader("this daemon does not listen for hosts: ask the central one, with --server",
                        "this daemon does not listen for hosts: open the central one's page")
            : forReader("no host has forwarded here yet: start hotframed on one with --forward",
                        "no host has forwarded here yet");
  }
  return answer;
}

HostReport reportOf(const Host& host) {
  static const auto kThisRun = newStoreId();
  const auto ingest = host.ingest.status();
  const auto store = host.store.summary();
  Amount lost;
  for (const auto& loss : allLosses(host, store)) {
    addTo(lost, loss.weight);
  }
  return {.host = host.name,
          .version = HOTFRAME_VERSION,
          .lostMs = static_cast<std::uint64_t>((lost / 1'000'000).count()),
          .agents = ingest.agents.size(),
          .error = ingest.storeError.empty() ? store.error : ingest.storeError,
          .instance = host.store.id() + kThisRun};
}

}  // namespace hotframe
