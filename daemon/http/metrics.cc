#include "daemon/http/metrics.h"

#include <fmt/core.h>

#include "daemon/os/counters.h"
#include "daemon/text/timestamp.h"

namespace hotframe {

// No label holds text from outside the program, so the number of series is fixed.
std::string toMetrics(const StatusAnswer& status) {
  std::string text;
  const auto declare = [&](std::string_view name, const char* type, std::string_view help) {
    text += fmt::format("# HELP hotframe_{0} {1}\n# TYPE hotframe_{0} {2}\n", name, help, type);
  };
  const auto gauge = [&](const char* name, const char* help, auto value, std::string labels = {}) {
    declare(name, "gauge", help);
    text += fmt::format("hotframe_{}{} {}\n", name, labels, value);
  };
  const auto age = [now = toUnixTime(currentSecond())](std::optional<double> time) {
    return std::max(0.0, now - time.value_or(now));
  };

  for (const auto& counter : kCounters) {
    const std::string name(counter.name);
    declare(name + "_total", "counter", counter.meaning);
    text += fmt::format("hotframe_{}_total {}\n", name, status.counters.at(name));
  }

  gauge("build_info", "the daemon's version", 1, "{version=\"" HOTFRAME_VERSION "\"}");
  gauge("uptime_seconds", "time since the daemon started", status.uptimeSeconds);
  gauge("agents", "agents that are connected", status.agents);
  gauge("slowed_agents", "agents that are over their CPU budget", status.slowedAgents);
  gauge("pauses", "pauses in force", status.pauses.size());
  gauge("native_processes", "processes that perf_event samples", status.native.processes);

  const auto& store = status.store;
  gauge("store_bytes", "the size of the store", store.bytes);
  gauge("store_max_bytes", "the size beyond which the oldest data is dropped", store.maxBytes);
  gauge("store_history_seconds", "how far back the data goes", age(store.oldest));
  gauge("store_failing", "1 if storing, compaction or retention fails",
        store.error.empty() && store.maintenanceError.empty() ? 0 : 1);
  declare("lost_seconds", "gauge", "lost time within the retention, by cause");
  std::map<std::string, double> losses;
  for (const auto& loss : status.losses) {
    losses[loss.cause] += loss.seconds;
  }
  for (const auto& [cause, seconds] : losses) {
    text += fmt::format("hotframe_lost_seconds{{cause=\"{}\"}} {}\n", cause, seconds);
  }

  if (const auto& forwarding = status.forwarding) {
    gauge("forward_failing", "1 if the last attempt to forward failed",
          forwarding->error.empty() ? 0 : 1);
    gauge("forward_backlog_segments", "segments waiting to be sent", forwarding->backlogSegments);
    gauge("forward_backlog_bytes", "bytes waiting to be sent", forwarding->backlogBytes);
    gauge("forward_backlog_seconds", "the age of the oldest segment waiting to be sent",
          age(forwarding->backlogSince));
  }
  const auto pushGauge = [&](const char* name, const char* help, auto valueOf) {
    if (!status.pushing.empty()) {
      declare(name, "gauge", help);
    }
    for (const auto& push : status.pushing) {
      text +=
          fmt::format("hotframe_{}{{receiver=\"{}\"}} {}\n", name, push.receiver, valueOf(push));
    }
  };
  pushGauge("push_failing", "1 if the last attempt to push failed",
            [](const PushStatus& push) { return push.error.empty() ? 0 : 1; });
  pushGauge("push_backlog_segments", "segments waiting to be pushed",
            [](const PushStatus& push) { return push.backlogSegments; });
  pushGauge("push_backlog_bytes", "bytes waiting to be pushed",
            [](const PushStatus& push) { return push.backlogBytes; });
  pushGauge("push_backlog_seconds", "the age of the oldest segment waiting to be pushed",
            [&](const PushStatus& push) { return age(push.backlogSince); });
  gauge("hosts", "hosts that have forwarded here within the retention", status.hosts);
  gauge("silent_hosts", "those not heard from for a minute", status.silentHosts);
  return text;
}

}  // namespace hotframe
