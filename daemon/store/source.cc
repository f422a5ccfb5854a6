#include "daemon/store/source.h"

#include <set>

#include "daemon/text/errors.h"
#include "daemon/text/escape.h"

namespace hotframe {

Unit Source::unit(const Selector& selector) const {
  const auto name = selector.measureName();
  if (name == kTimeMeasure) {
    return {};
  }
  const auto found =
      aggregate(selector.withAllSamples(), {.contexts = true, .hosts = false, .histograms = false});
  const auto& contexts = found.profile.dictionary.contexts;
  std::set<Measure> declared;
  for (std::uint32_t i = 1; i < contexts.size(); ++i) {
    if (const auto& measure = contexts[ContextId{i}].measure; measure.name == name) {
      declared.insert(measure);
    }
  }
  if (declared.size() > 1) {
    throw UsageError("agents mean different things by the measure " + quote(name) +
                     ": choose one of them with --service or --label");
  }
  if (declared.empty()) {
    return Unit::of({name, Measure::Of::kCount}, {});
  }
  const auto all = period();
  return Unit::of(*declared.begin(), std::min(selector.until, all.last + std::chrono::seconds(1)) -
                                         std::max(selector.since, all.first));
}

}  // namespace hotframe
