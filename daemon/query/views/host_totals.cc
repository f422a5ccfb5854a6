// The requests of each host, with their latency, time by state, calls and memory.
#include <algorithm>

#include "daemon/query/route_sums.h"
#include "daemon/query/selection.h"
#include "daemon/query/views/views.h"

namespace hotframe {

HostTotalsAnswer hostTotals(const Source& source, const Parameters& parameters) {
  const auto selector = parseSelector(parameters).withAllSamples();
  const auto limit = parseLimit(parameters);
  auto ofAllMeasures = selector;
  ofAllMeasures.measure = std::nullopt;
  const auto found = source.aggregate(ofAllMeasures, {.contexts = true, .onlyHosts = true});
  HostTotalsAnswer answer{{found.partial}};
  const auto hostKeyOf = [](const Context& context) {
    return RouteKey{std::string(context.host())};
  };
  for (const auto& [key, sum] : sumRoutes(found.profile, hostKeyOf)) {
    answer.rows.push_back({sum.row, key[0]});
  }
  std::ranges::stable_sort(answer.rows, std::greater(), &HostTotal::wallSeconds);
  answer.rowCount = answer.rows.size();
  answer.rows.resize(std::min(limit, answer.rows.size()));
  answer.note =
      answer.rows.empty() ? explainNoSamples(source, selector) : caveatsOf(source, selector);
  return answer;
}

}  // namespace hotframe
