// hotframe status: how the daemon is doing, and what it has lost.
#include <fmt/core.h>

#include "daemon/cli/ask.h"
#include "daemon/cli/host/host_commands.h"
#include "daemon/os/counters.h"
#include "daemon/query/host/answers.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

void statusLine(const char* topic, const std::string& text) {
  printLine(fmt::format("{:8}{}", topic, text));
}

void renderSending(const char* verb, const ForwardingStatus& status) {
  statusLine(verb, fmt::format(
                       "to {}: {}, {}", status.url,
                       status.lastSuccess ? "last reached at " + formatUnixTime(*status.lastSuccess)
                                          : "not reached yet",
                       status.backlogSince
                           ? fmt::format("{} waiting since {}", formatSize(status.backlogBytes),
                                         formatUnixTime(*status.backlogSince))
                           : "nothing waiting"));
  if (!status.error.empty()) {
    statusLine("FAILING", fmt::format("cannot {}: {}", verb, status.error));
  }
}

void renderFleet(const StatusAnswer& answer) {
  if (!answer.listen.empty()) {
    statusLine(
        "listen",
        fmt::format("{}: {}{}", answer.listen, counted(answer.hosts, "host"),
                    answer.silentHosts == 0 ? "" : fmt::format(", {} silent", answer.silentHosts)));
  }
  if (answer.forwarding) {
    renderSending("forward", *answer.forwarding);
  }
  for (const auto& push : answer.pushing) {
    renderSending("push", push);
  }
}

void renderNativeSampling(const NativeSamplingStatus& native) {
  if (!native.event.empty()) {
    statusLine("native",
               fmt::format("{} sampled on {}, {} the kernel", counted(native.processes, "process"),
                           native.event, native.seesKernel ? "with" : "without"));
  }
  for (const auto& problem : native.problems) {
    statusLine("native", problem);
  }
}

void renderOverview(const StatusAnswer& answer) {
  const auto& store = answer.store;
  statusLine("daemon", fmt::format("hotframed {} on {}, process {}, up {}", answer.version,
                                   answer.host, answer.pid, formatSeconds(answer.uptimeSeconds)));
  statusLine(
      "store",
      fmt::format("{}: {}{} in {}, kept for {}", store.location, formatSize(store.bytes),
                  store.maxBytes == 0 ? "" : " of " + formatSize(store.maxBytes),
                  counted(store.segments, "segment"), formatSeconds(store.retentionSeconds)));
  if (!store.error.empty()) {
    statusLine("FAILING", "samples cannot be stored: " + store.error);
  }
  if (!store.maintenanceError.empty() && store.maintenanceError != store.error) {
    statusLine("FAILING", "old data cannot be compacted or dropped: " + store.maintenanceError);
  }
  for (const auto& path : store.setAside) {
    statusLine("damaged", path + " was set aside");
  }
  statusLine("data", store.oldest && store.newest
                         ? formatUnixTime(*store.oldest) + " to " + formatUnixTime(*store.newest)
                         : "none yet");
  statusLine("agents", fmt::format("{} connected to {}", answer.agents, answer.socket));
  statusLine("lost", answer.losses.empty() ? "nothing" : formatSeconds(answer.lostSeconds));
  for (const auto& pause : answer.pauses) {
    statusLine("paused", describe(pause));
  }
  for (const auto& refusal : answer.refusals) {
    statusLine("refused",
               fmt::format("{}, last {} at {}: {}", counted(refusal.processes, "process"),
                           refusal.lastPid, formatUnixTime(refusal.lastSeen), refusal.reason));
  }
}

void renderStatus(const StatusAnswer& answer) {
  renderOverview(answer);
  renderNativeSampling(answer.native);
  renderFleet(answer);

  TextTable services({"SERVICE", ">AGENTS", ">INTERVAL", "OVER BUDGET"});
  for (const auto& row : answer.services) {
    services.add({row.service.empty() ? "[no samples yet]" : row.service,
                  std::to_string(row.agents), formatSeconds(row.intervalSeconds),
                  row.slowedAgents == 0
                      ? ""
                      : fmt::format("{} slowed down, to {} at most", row.slowedAgents,
                                    formatSeconds(row.longestIntervalSeconds))});
  }
  print(answer.services.empty() ? "" : "\n");
  services.print();

  TextTable losses({"CAUSE", ">LOST", ">REQUESTS", "MEANING"});
  for (const auto& row : answer.losses) {
    losses.add({row.cause, formatSeconds(row.seconds), std::to_string(row.requests), row.meaning});
  }
  print(answer.losses.empty() ? "" : "\n");
  losses.print();

  TextTable counters({"COUNTER", ">COUNT", "MEANING"});
  for (const auto& info : kCounters) {
    if (const auto found = answer.counters.find(std::string(info.name));
        found != answer.counters.end()) {
      counters.add({found->first, std::to_string(found->second), std::string(info.meaning)});
    }
  }
  print("\n");
  counters.print();
}

}  // namespace

Command statusCommand() {
  return {"status",
          "Show the daemon's agents, store, losses and counters",
          daemonOptions(),
          {"hotframe status"},
          [](const Parameters& parameters) {
            return show<StatusAnswer>(askDaemon("GET", "status", parameters), parameters,
                                      renderStatus);
          }};
}

}  // namespace hotframe
