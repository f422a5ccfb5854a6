#include "daemon/query/gaps.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "daemon/profile/absence.h"
#include "daemon/query/selection.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

// An absence has only its daemon's own labels.
bool mayConcern(const Context& absence, const Selector& selector) {
  return std::ranges::all_of(selector.labels, [&](const Label& label) {
    const auto own = absence.label(label.first);
    return own.empty() || own == label.second;
  });
}

std::string explainAbsences(const Source& source, const Selector& selector) {
  using std::chrono::seconds;
  if (!source.knowsAbsences()) {
    return {};
  }
  const Second since = selector.since == Second::min()
                           ? selector.since
                           : startOfAbsencePieces(selector.since, currentSecond());
  const Profile found = source
                            .aggregate({.since = since,
                                        .until = selector.until,
                                        .service = "",
                                        .measure = absenceMeasure().name},
                                       {.contexts = true, .step = seconds(1), .histograms = false})
                            .profile;
  std::set<std::string_view> hosts;
  Period period;
  Amount away;
  for (const Loss& piece : found.records.losses) {
    const Context& context = found.dictionary.contexts[piece.context];
    const auto length =
        std::chrono::ceil<seconds>(std::min<Duration>(piece.weight.time(), kLongestAbsence));
    // Compaction moves a piece back to the start of its minute or hour.
    const auto reachesRange = [&](seconds doubt) {
      return piece.time + length + doubt > selector.since;
    };
    if (mayConcern(context, selector) &&
        (reachesRange({}) ||
         reachesRange(source.resolution(piece.time, piece.time + seconds(1)) - seconds(1)))) {
      hosts.insert(context.host());
      period.include({piece.time, piece.time + length});
      addTo(away, Duration(length));
    }
  }
  if (hosts.empty()) {
    return {};
  }
  const auto who = hosts.size() == 1
                       ? fmt::format("the daemon on {} was", quote(*hosts.begin()))
                       : fmt::format("the daemons on {} and {} were", quote(*hosts.begin()),
                                     counted(hosts.size() - 1, "other host"));
  return fmt::format("{} away for {} between {} and {}, so samples and requests may be missing",
                     who, formatSeconds(toSeconds(away)), formatTime(period.first),
                     formatTime(period.last));
}

std::string explainLossesWithoutRoute(const Source& source, const Selector& selector) {
  if (!selector.route || selector.route->empty()) {
    return {};
  }
  // They lack the request's labels too.
  Selector outside{selector.since, selector.until, selector.service, ""};
  std::ranges::copy_if(selector.labels, std::back_inserter(outside.labels),
                       [](const Label& label) { return isDaemonsLabel(label.first); });
  Loss all;
  for (const Loss& loss : source.aggregate(outside, {.histograms = false}).profile.records.losses) {
    // A busy host always has a little of that.
    if (loss.cause != LossCause::kLateTick) {
      addTo(all.weight, loss.weight);
      addTo(all.requests, loss.requests);
    }
  }
  if (all.weight == Amount{} && all.requests == 0) {
    return {};
  }
  return fmt::format("{} and {} were lost under no route, and may be this one's",
                     formatSeconds(toSeconds(all.weight)), counted(all.requests, "request"));
}

}  // namespace

std::string explainGaps(const Source& source, const Selector& selector) {
  return joinNotes(explainAbsences(source, selector), explainLossesWithoutRoute(source, selector));
}

}  // namespace hotframe
