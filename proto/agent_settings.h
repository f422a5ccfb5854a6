// The one table of the agent's settings. The extension reads its environment and its ini entries by
// it, and hotframed's manual page and docs/reference/settings.md are written from it.
#pragma once

#include <array>
#include <string_view>

namespace hotframe::wire {

inline constexpr const char* kUsualIdHeaders = "auto";

struct AgentSetting {
  const char* variable;
  std::string_view ini;
  const char* help;
  // PHP reads `off` in an ini file as an empty value. So a setting that is on by default needs a
  // value here.
  const char* unset = "";
};

// textsOf in agent/php/configuration.cc depends on this order.
inline constexpr auto kAgentSettings = std::to_array<AgentSetting>({
    {"PERF_INTERVAL", "hotframe.interval",
     "The time between samples, such as 10ms, from 100us to 1m. A bare number is microseconds. "
     "PHP_PERF_INTERVAL works too (default: off)"},
    {"PERF_SOCKET", "hotframe.socket",
     "The daemon's agent socket (default: /run/hotframe/agent.sock)"},
    {"PERF_BUDGET", "hotframe.budget",
     "Sample less often if the agent uses more than this share of a core, or off (default: 5%)"},
    {"PERF_REQUEST_ID", "hotframe.request_id",
     "The header that has the request's id. auto tries the usual ones, and off reads no headers",
     kUsualIdHeaders},
    {"PERF_SERVICE", "hotframe.service",
     "The application's name (default: the FPM pool, or the script's name)"},
    {"PERF_LABELS", "hotframe.labels", "Labels for every sample, such as version=1.4,env=prod"},
    {"PERF_ROOT", "hotframe.root",
     "Store paths relative to this folder (default: found from the script)"},
    {"PERF_ROUTES", "hotframe.routes", "Route patterns, such as /blog/{slug},/files/*"},
    {"PERF_ROUTE_KEYS", "hotframe.route_keys",
     "Query keys that are part of the route, such as action"},
    {"PERF_MEMORY", "hotframe.memory",
     "Sample allocations for this share of the time, or on for always, or off", "2%"},
    {"PERF_NATIVE", "hotframe.native",
     "With 1, CPU samples also show the machine code that was running (default: off)"},
});

}  // namespace hotframe::wire
