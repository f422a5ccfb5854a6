#include "daemon/http/host.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/http/stored_api.h"
#include "daemon/os/counters.h"
#include "daemon/query/selection.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/reader.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

// This does not ask the store, which may be away.
bool isCentral(const Host& host) {
  return host.startedAsCentral || withProcessCounts({}).receivedBytes > 0;
}

ProcessRow threadRow(ProcessRow row, const ThreadReport& thread) {
  row.thread = thread.thread;
  row.state = thread.idle ? "idle" : nameOf(thread.state);
  row.route = thread.route;
  row.method = thread.method;
  row.requestId = thread.requestId;
  row.ageSeconds = toSeconds(thread.age);
  for (const auto& [function, line] : thread.frames) {
    row.frames.push_back({function.name, function.file, line});
  }
  if (thread.memoryBytes > 0) {
    row.memoryBytes = thread.memoryBytes;
  }
  if (thread.objects) {
    auto& objects = row.objects.emplace();
    for (const auto& [name, count, bytes] : thread.objects->classes) {
      objects.push_back({name, count, bytes});
    }
    row.objectsEstimated = thread.objects->isEstimate;
  }
  row.function = row.frames.empty() ? "" : row.frames.front().name;
  row.service = thread.service.empty() ? row.service : thread.service;
  return row;
}

// The oldest request first, since that is the one that somebody is looking for.
ProcessesAnswer inspect(const Host& host, std::optional<std::uint32_t> pid, Inspected what) {
  ProcessesAnswer answer;
  for (const auto& [agent, threads] : host.ingest.inspect(pid, what)) {
    const ProcessRow process{agent.pid,
                             agent.uid,
                             0,
                             agent.service,
                             agent.runtime,
                             agent.serverApi,
                             threads ? "idle" : "not answering"};
    answer.partial = answer.partial || !threads;
    if (!threads || threads->empty()) {
      answer.rows.push_back(process);
      continue;
    }
    for (const auto& thread : *threads) {
      answer.rows.push_back(threadRow(process, thread));
    }
  }
  std::sort(answer.rows.begin(), answer.rows.end(), [](const auto& a, const auto& b) {
    return std::tuple(-a.ageSeconds, a.pid, a.thread) < std::tuple(-b.ageSeconds, b.pid, b.thread);
  });
  return answer;
}

}  // namespace

std::vector<PauseRow> pauseRows(const Host& host) {
  std::vector<PauseRow> rows;
  for (const auto& pause : host.pauses.current()) {
    rows.push_back({pause.service, toUnixTime(pause.since),
                    pause.until ? std::optional(toUnixTime(*pause.until)) : std::nullopt});
  }
  return rows;
}

ProcessesAnswer listProcesses(const Host& host, const Parameters& parameters) {
  auto answer =
      inspect(host, std::nullopt,
              isSwitchedOn(parameters, "stacks") ? Inspected::kStacks : Inspected::kLeaves);
  const auto service = parameters.get("service");
  const bool anyConnected = !answer.rows.empty();
  std::erase_if(answer.rows, [&](const auto& row) { return service && row.service != *service; });
  if (answer.rows.empty() && isCentral(host)) {
    answer.note = fmt::format(
        "this daemon collects from other hosts, but a process is listed only by its own host's "
        "daemon: {}",
        forReader("run \"hotframe ps\" there", "open that daemon's page"));
  } else if (answer.rows.empty()) {
    answer.note = anyConnected ? "no connected process has the service " + quote(*service)
                               : "no process is connected: one connects at its first request, if "
                                 "it has hotframe.so loaded and PERF_INTERVAL set";
  }
  return answer;
}

ProcessesAnswer dumpProcess(const Host& host, const Parameters& parameters) {
  const auto pid = parameters.parse("pid", parseCount).value_or(0);
  if (pid == 0 || pid > std::numeric_limits<std::uint32_t>::max()) {
    throw UsageError("name a process by its PID, as \"hotframe ps\" lists it");
  }
  auto answer = inspect(
      host, static_cast<std::uint32_t>(pid),
      isSwitchedOn(parameters, "memory") ? Inspected::kStacksAndObjects : Inspected::kStacks);
  if (answer.rows.empty()) {
    throw NotFoundError(
        fmt::format("process {} is not connected: \"hotframe ps\" lists those that are", pid));
  }
  return answer;
}

RangeAnswer settledRange(const Host& host, const Parameters& parameters) {
  const auto asked = parseSelector(parameters);
  const auto now = currentSecond();
  // The second more is for a thread that sleeps, whose samples are the last to be sent.
  const auto settled = now - arrivalLag(host) - host.ingest.longestWait() - std::chrono::seconds(1);
  const bool isOpen = asked.until >= now;
  const auto until = isOpen ? std::max(settled, asked.since) : asked.until;
  const auto since = parameters.has("since") ? asked.since : startOfHourBefore(until);
  return {{}, toUnixTime(since), toUnixTime(until), isOpen};
}

std::chrono::seconds arrivalLag(const Host& host) {
  return std::chrono::seconds(isCentral(host) ? 15 : 2);
}

PausesAnswer pauseSampling(const Host& host, const Parameters& parameters) {
  Pause pause{parameters.get("service"), std::chrono::system_clock::now()};
  if (const auto length = parameters.parse("for", parseDuration)) {
    if (*length == Duration{}) {
      throw UsageError("--for: give a time above 0, or leave it out to pause until \"resume\"");
    }
    pause.until = pause.since + *length;
  }
  host.pauses.add(pause);
  const auto agents = host.ingest.status().agents;
  const bool known = !pause.service || std::any_of(agents.begin(), agents.end(), [&](auto& agent) {
    return agent.service == *pause.service;
  });
  return {{false, known ? "" : "no connected process has the service " + quote(*pause.service)},
          pauseRows(host)};
}

PausesAnswer resumeSampling(const Host& host, const Parameters& parameters) {
  const auto service = parameters.get("service");
  PausesAnswer answer;
  if (host.pauses.resume(service).empty()) {
    answer.note = service ? quote(*service) + " was not paused" : "nothing was paused";
  }
  answer.pauses = pauseRows(host);
  return answer;
}

}  // namespace hotframe
