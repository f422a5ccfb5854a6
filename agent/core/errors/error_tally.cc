#include "agent/core/errors/error_tally.h"

#include <algorithm>
#include <utility>

namespace hotframe::agent {

ErrorTally::Site& ErrorTally::add(const Key& key, const CallSite& names) noexcept {
  constexpr std::uint32_t kRounds = (1U << 24) / kSites - 1;
  const ring::CallStack& stack = names.stack;
  const std::uint64_t digest = digestOfWords({stack.marker, stack.caller, stack.line});
  // A free one, or else the oldest.
  Site& site = *std::ranges::min_element(bucketOf(key), {}, [](const Site& each) {
    return std::pair(each.key != Key{}, each.serial);
  });
  const auto slot = static_cast<std::size_t>(&site - sites_.data());
  ring::RepeatedErrors& repeated = recorder_.repeatedErrors()[slot];
  if (hasUntaken(repeated)) {
    flush(site, Clock::now());
  }
  repeated.stack = stack;
  repeated.generation = recorder_.names().generation();
  usedBuckets_[slot / kBucketSites] = true;
  return site = {
             .key = key,
             .serial = static_cast<std::uint32_t>((sitesAdded_++ % kRounds + 1) * kSites + slot),
             .repeated = &repeated,
             .stride = &strides_[digest % strides_.size()],
             .names = names};
}

std::uint32_t ErrorTally::count(Site& site) noexcept {
  addTo(site, 1);
  flush(site, Clock::now());
  return site.stride->next(random_);
}

void ErrorTally::countUncaught(const CallSite& names) noexcept {
  recorder_.add(names, {Clock::now(), {}, 0, true});
}

void ErrorTally::flush(Site& site, Instant now) noexcept {
  const std::uint32_t count = site.repeated->count;
  if (const std::uint32_t more = count - std::atomic_ref(site.repeated->taken).exchange(count)) {
    recorder_.add(site.names, {now, {}, more, false});
  }
  site.stride->age(now, random_);
  if (!recorder_.isValid(site.names)) {
    site.key = {};  // so that it gets new names
  }
}

void ErrorTally::flushSites() noexcept {
  hasPending_ = false;
  const Instant now = Clock::now();
  for (std::size_t slot = 0; slot < kSites; ++slot) {
    if (hasUntaken(recorder_.repeatedErrors()[slot])) {
      flush(sites_[slot], now);
    }
  }
}

// An exception may still be thrown again, so the sites keep their serial numbers.
void ErrorTally::beginSpan() noexcept {
  for (std::size_t bucket = 0; bucket < usedBuckets_.size(); ++bucket) {
    if (usedBuckets_[bucket]) {
      for (Site& site : std::span(sites_).subspan(bucket * kBucketSites, kBucketSites)) {
        site.key = {};
      }
    }
  }
  usedBuckets_.reset();
}

}  // namespace hotframe::agent
