// The part of /metrics that is about the application.
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "daemon/http/metrics.h"

namespace hotframe {
namespace {

class RouteFamilies {
 public:
  explicit RouteFamilies(const Traffic& traffic) {
    const auto escaped = [](const std::string& name) {
      return absl::StrReplaceAll(name, {{"\\", "\\\\"}, {"\"", "\\\""}});
    };
    for (const auto& [names, route] : traffic) {
      routes_.emplace_back(
          fmt::format(R"(service="{}",route="{}")", escaped(names.first), escaped(names.second)),
          &route);
    }
  }

  // `write` gets each route, and a function that takes the end of the name, a label and the value.
  void add(const char* name, const char* type, const char* help, const auto& write) {
    text += fmt::format("# HELP hotframe_route_{0} {1}\n# TYPE hotframe_route_{0} {2}\n", name,
                        help, type);
    for (const auto& entry : routes_) {
      write(*entry.second, [&](const char* end, const std::string& label, double value) {
        text +=
            fmt::format("hotframe_route_{}{}{{{}{}}} {}\n", name, end, entry.first, label, value);
      });
    }
  }

  void add(const char* name, const char* help, double RouteTraffic::*sum) {
    add(name, "counter", help,
        [&](const RouteTraffic& route, auto put) { put("", "", route.*sum); });
  }

  void add(const char* name, const char* help, double RouteTraffic::Calls::*sum) {
    add(name, "counter", help, [&](const RouteTraffic& route, auto put) {
      for (const auto kind : kCallKinds) {
        put("", fmt::format(R"(,kind="{}")", nameOf(kind)), route.calls[indexOf(kind)].*sum);
      }
    });
  }

  std::string text;

 private:
  std::vector<std::pair<std::string, const RouteTraffic*>> routes_;
};

}  // namespace

std::string toMetrics(const Traffic& traffic) {
  RouteFamilies families(traffic);
  families.add("requests_total", "requests and jobs that have ended", &RouteTraffic::requests);
  families.add("failures_total", "those whose outcome was not ok", &RouteTraffic::failures);
  families.add("duration_seconds", "histogram", "their wall time",
               [](const RouteTraffic& route, auto put) {
                 for (std::size_t i = 0; i < route.requestsWithin.size(); ++i) {
                   put("_bucket", fmt::format(R"(,le="{}")", RouteTraffic::kLatencyBounds[i]),
                       route.requestsWithin[i]);
                 }
                 put("_bucket", R"(,le="+Inf")", route.requests);
                 put("_sum", "", route.wallSeconds);
                 put("_count", "", route.requests);
               });
  families.add("sampled_seconds_total", "counter", "sampled time, by the thread's state",
               [](const RouteTraffic& route, auto put) {
                 for (std::size_t i = 0; i < kStateNames.size(); ++i) {
                   put("", fmt::format(R"(,state="{}")", kStateNames[i]), route.sampledSeconds[i]);
                 }
               });
  families.add("lost_seconds_total", "time whose samples were lost", &RouteTraffic::lostSeconds);
  families.add("calls_total", "statements and outbound calls", &RouteTraffic::Calls::count);
  families.add("call_failures_total", "those that failed", &RouteTraffic::Calls::failures);
  families.add("call_seconds_total", "the time spent in calls", &RouteTraffic::Calls::seconds);
  return std::move(families.text);
}

}  // namespace hotframe
