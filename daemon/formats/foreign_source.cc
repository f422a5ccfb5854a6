#include "daemon/formats/foreign_source.h"

namespace hotframe {
namespace {

std::unique_ptr<ProfileSource> sourceOf(ForeignProfile& read) {
  return std::make_unique<ProfileSource>(std::move(read.profile), read.unit, read.partial,
                                         read.whyEmpty);
}

}  // namespace

ForeignSource::ForeignSource(std::string bytes, ReadOptions options)
    : bytes_(std::move(bytes)), options_(std::move(options)) {
  auto read = readForeign(bytes_, options_);
  warnings_ = read.warnings;
  measure_ = read.measure;
  measures_ = read.measures;
  own_ = sourceOf(read);
}

const ProfileSource& ForeignSource::sourceFor(Selector& selector) const {
  const auto measure = std::exchange(selector.measure, "").value_or("");
  if (measure.empty() || measure == options_.measure || measure == measure_) {
    return *own_;
  }
  const std::lock_guard lock(mutex_);
  if (!others_.contains(measure)) {
    auto read = readForeign(bytes_, {measure, options_.unit});
    others_[measure] = sourceOf(read);
  }
  return *others_[measure];
}

Selection ForeignSource::aggregate(const Selector& selector, Grouping grouping) const {
  auto rest = selector;
  return sourceFor(rest).aggregate(rest, grouping);
}

Unit ForeignSource::unit(const Selector& selector) const {
  auto rest = selector;
  return sourceFor(rest).unit(rest);
}

}  // namespace hotframe
