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
  if (repeated.count > 0) {
    flush(site, Clock::now());
  }
  repeated = {stack, recorder_.names().generation(), 0};
  hasSites_ = true;
  return site = {
             .key = key,
             .serial = static_cast<std::uint32_t>((sitesAdded_++ % kRounds + 1) * kSites + slot),
             .pending = &repeated.count,
             .stride = &strides_[digest % strides_.size()],
             .names = names};
}

std::uint32_t ErrorTally::count(Site& site) noexcept {
  ++*site.pending;
  flush(site, Clock::now());
  return site.stride->next(random_);
}

void ErrorTally::countUncaught(const CallSite& names) noexcept {
  recorder_.add(names, {Clock::now(), {}, 0, true});
}

void ErrorTally::flush(Site& site, Instant now) noexcept {
  recorder_.add(site.names, {now, {}, std::exchange(*site.pending, 0), false});
  site.stride->age(now, random_);
  if (!recorder_.isValid(site.names)) {
    site.key = {};  // so that it gets new names
  }
}

void ErrorTally::flushSites() noexcept {
  hasPending_ = false;
  const Instant now = Clock::now();
  for (std::size_t slot = 0; slot < kSites; ++slot) {
    if (recorder_.repeatedErrors()[slot].count > 0) {
      flush(sites_[slot], now);
    }
  }
}

// An exception may still be thrown again, so the sites keep their serial numbers.
void ErrorTally::beginSpan() noexcept {
  if (std::exchange(hasSites_, false)) {
    for (Site& site : sites_) {
      site.key = {};
    }
  }
}

}  // namespace hotframe::agent
