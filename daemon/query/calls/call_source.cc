#include "daemon/query/calls/call_source.h"

#include <algorithm>

namespace hotframe {

CallSource::CallSource(const Source& source, Selector selector)
    : source_(source), selector_(std::move(selector)) {
  selector_.measure = std::nullopt;
  selector_.own = false;
  totals_ = source.aggregate(selector_.withAllSamples(),
                             {.contexts = true, .hosts = false, .histograms = false});
}

Profile CallSource::read(const Measure& measure, Grouping grouping) {
  if (std::ranges::count(totals().dictionary.contexts.all(), measure, &Context::measure) == 0) {
    return {};
  }
  selector_.measure = measure.name;
  auto found = source_.aggregate(selector_, grouping);
  totals_.partial = totals_.partial || found.partial;
  return std::move(found.profile);
}

Profile CallSource::stacksOf(const Measure& measure, bool byContext) {
  auto profile =
      read(measure, {.stacks = true, .contexts = byContext, .hosts = false, .histograms = false});
  std::erase_if(profile.records.samples, [&](const Sample& sample) {
    const auto& leaf = profile.dictionary.leaf(sample.stack);
    return !callKindOf(leaf) && !isError(leaf);
  });
  return profile;
}

}  // namespace hotframe
