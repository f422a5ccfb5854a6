#include "daemon/query/asked_source.h"

#include <fmt/core.h>

#include <cmath>

#include "daemon/profile/projections/projection.h"
#include "daemon/query/selection.h"
#include "daemon/text/reader.h"

namespace hotframe {
namespace {

// With two digits, however small it is.
std::string smallPercent(double share) {
  const int decimals = std::max(0, -1 - static_cast<int>(std::floor(std::log10(share))));
  return fmt::format("{:.{}f}%", 100 * share, decimals);
}

}  // namespace

AskedSource::AskedSource(const Source& source, const Parameters& parameters,
                         std::function<bool()> isWaiting)
    : source_(source), asker_{isSwitchedOn(parameters, "estimate"), std::move(isWaiting)} {}

Selection AskedSource::aggregate(const Selector& selector, Grouping grouping) const {
  grouping.asker = &asker_;
  auto found = source_.aggregate(selector, grouping);
  if (found.subset.share > 0) {
    leastShare_ = std::min(leastShare_, found.subset.share);
  } else {
    lacksSecondPass_ = lacksSecondPass_ || grouping.projection->needs().isSecondPass;
  }
  return found;
}

Selection AskedSource::findRequests(const RequestSearch& search) const {
  auto asked = search;
  asked.asker = &asker_;
  return source_.findRequests(asked);
}

void AskedSource::qualify(Answer& answer) const {
  if (leastShare_ == 1 && !lacksSecondPass_) {
    return;
  }
  answer.estimatedFrom = leastShare_;
  answer.note = joinNotes(
      leastShare_ < 1
          ? fmt::format("this is estimated from {} of the samples, spread over the range, so code "
                        "that ran only now and then may be missing or overrated{}",
                        smallPercent(leastShare_),
                        forReader(": leave out --estimate to read them all", ""))
          : fmt::format("the totals of this tree's calls may be slightly low{}",
                        forReader(": leave out --estimate to count them again", "")),
      answer.note);
}

}  // namespace hotframe
