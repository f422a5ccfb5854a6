// Exceptions, warnings and fatal errors, by count.
#include "daemon/query/errors/error_rows.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"

namespace hotframe {

ErrorsAnswer errors(const Source& source, const Parameters& parameters) {
  const std::vector<std::string_view> kinds{"exception", "warning", "notice", "deprecation",
                                            "fatal"};
  const auto kind = parameters.choice("kind", kinds);
  const auto limit = parseLimit(parameters);
  const auto selector = parseSelector(parameters);
  CallSource counts(source, selector);
  ErrorsAnswer answer;
  answer.rows = countErrors(counts);
  answer.lostCount =
      static_cast<std::uint64_t>(counts.sumsOf(countedErrorsMeasure()).lost().count());
  answer.partial = counts.partial();
  std::erase_if(answer.rows, [&](auto& row) { return kind && row.error.kind != kinds[*kind]; });
  for (const auto& total : counts.totals().records.requestTotals) {
    addTo(answer.requests, total.stats.count);
    addTo(answer.failedRequests, total.stats.errors);
  }
  for (const auto& row : answer.rows) {
    addTo(answer.count, row.count);
  }
  answer.rowCount = answer.rows.size();
  answer.rows.resize(std::min(limit, answer.rows.size()));
  if (!answer.rows.empty()) {
    answer.note = caveatsOf(source, selector);
  } else if (answer.requests > 0 ||
             (answer.note = explainNoSamples(source, selector.withAllSamples())).empty()) {
    answer.note = kind || selector.choosesAmongSamples()
                      ? "no errors match: an error has only its place for a frame"
                      : "no errors were counted: release 0.1.0 and other tools do not count them";
  }
  return answer;
}

}  // namespace hotframe
