// Hosts on which threads wait for a core.
#include <fmt/core.h>

#include "daemon/query/findings/survey.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {

std::uint64_t checkCores(Survey& survey) {
  const auto [profile, partial, subset] = survey.source.aggregate(
      survey.selector, {.contexts = true, .histograms = false, .onlyHosts = true});
  survey.partial = survey.partial || partial;
  std::map<std::string, StateSeconds> hosts;
  for (const auto& sample : profile.records.samples) {
    addState(hosts[std::string(profile.dictionary.contexts[sample.context].host())], sample.state,
             sample.weight);
  }

  const auto& least = thresholds::kCores;
  const decltype(hosts)::value_type* worst = nullptr;
  std::uint64_t shortHosts = 0;
  double seconds = 0;
  for (const auto& host : hosts) {
    const auto& [cpu, blocked, runnable] = host.second;
    if (runnable >= std::max({least.seconds, least.shareOfWanted * (cpu + runnable),
                              least.shareOfAll * (cpu + blocked + runnable)})) {
      worst = worst == nullptr || runnable > worst->second.runnable ? &host : worst;
      seconds += runnable;
      ++shortHosts;
    }
  }
  if (worst != nullptr) {
    const auto& [host, states] = *worst;
    const double share = states.runnable / (busySeconds(states) + states.runnable);
    survey.add(
        {.kind = "short_of_cores",
         .harm = seconds,
         .text = fmt::format(
             "The {} is short of cores: its processes spend {} of their time waiting for one{}",
             host.empty() ? "machine" : "host " + briefName(host), wholePercent(share),
             shortHosts > 1
                 ? fmt::format(" (the same on {})", counted(shortHosts - 1, "other host"))
                 : ""),
         .figures = {{"waiting_seconds", states.runnable},
                     {"share", share},
                     {"hosts", static_cast<double>(shortHosts)}},
         .evidence = {.view = "hosts", .host = host},
         .command = "top --by host --time runnable"});
  }
  return hosts.size();
}

}  // namespace hotframe
