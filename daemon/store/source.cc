#include "daemon/store/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "daemon/profile/projections/code_sums.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"

namespace hotframe {

void requireMemory(std::size_t bytes, std::size_t limit) {
  if (bytes > limit) {
    throw QueryLimitError(fmt::format(
        "the query needs more than {} of memory: narrow it to less time, one service or one route",
        formatSize(limit)));
  }
}

void Asker::requireWaiting() const {
  if (isWaiting && !isWaiting()) {
    throw QueryLimitError("the query was ended, since its client has closed the connection");
  }
}

FunctionTimes Source::functionTimes(const Selector& selector) const {
  CodeSums sums(CodeSums::By::kFunction);
  FunctionTimes times{project(selector, sums)};
  std::ranges::copy_if(sums.rows(), std::back_inserter(times.functions), [](const CodeRow& row) {
    return row.self > Amount{} || row.total > Amount{};
  });
  times.profile.dictionary = sums.names().take();
  return times;
}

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
                     ": choose one of them by its service or a label");
  }
  if (declared.empty()) {
    return Unit::of({name, Measure::Of::kCount}, {});
  }
  const Measure& measure = *declared.begin();
  if (!measure.isLevel) {
    return Unit::of(measure, {});
  }
  // A level is a mean over the time in which it was read, and routes share that of their service.
  Selector ofService = selector.withAllSamples();
  ofService.route.reset();
  Period read;
  for (const auto& sample :
       aggregate(ofService, {.step = std::chrono::seconds(1), .histograms = false})
           .profile.records.samples) {
    read.include(sample.time);
  }
  return Unit::of(measure, read.empty()
                               ? std::chrono::seconds(1)
                               : read.last - read.first +
                                     resolution(read.last, read.last + std::chrono::seconds(1)));
}

}  // namespace hotframe
