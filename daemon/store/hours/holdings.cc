#include "daemon/store/hours/holdings.h"

#include <algorithm>

#include "daemon/store/hours/owners.h"

namespace hotframe {

const std::vector<Holding>& Holdings::of(Second hour) {
  if (!hours_.contains(hour)) {
    std::vector<Holding> holdings;
    try {
      holdings = HourReader(folder_.snapshotOf(hour)).holdings();
    } catch (const SQLite::Exception&) {
      // It then counts as nobody's, and still goes in its turn.
      folder_.suspect(hour);
    }
    hours_[hour] = std::move(holdings);
  }
  return hours_[hour];
}

bool Holdings::isShared(Second hour, const std::string& user) {
  const bool shared = std::ranges::any_of(of(hour), [&](const Holding& holding) {
    return !holding.user.empty() && holding.user != user;
  });
  // The fleet's part may be all this host's too.
  return shared &&
         (!user.starts_with(kExcessOwner) ||
          HourReader(folder_.snapshotOf(hour)).hasSamplesBeside(user.substr(kExcessOwner.size())));
}

std::optional<Eviction> Holdings::nextEviction() {
  struct Claim {
    Second oldest;
    bool flooded = false;
    double bytes = 0;
  };
  const auto contents = folder_.contents();
  std::map<std::string, Claim> claims;
  for (const auto& [hour, overview] : contents->hours) {
    for (const auto& holding : of(hour)) {
      auto& claim = claims.try_emplace(holding.user, Claim{hour}).first->second;
      claim.flooded |= holding.flooded;
      claim.bytes += holding.bytes;
    }
  }
  const auto largest = std::max_element(claims.begin(), claims.end(), [](auto& a, auto& b) {
    return std::pair(a.second.flooded, a.second.bytes) <
           std::pair(b.second.flooded, b.second.bytes);
  });
  if (largest == claims.end() || largest->first.empty() || largest->first == kFleetOwner) {
    return std::nullopt;
  }
  const auto& user = largest->first;
  const auto& claim = largest->second;
  const auto first = contents->hours.begin()->first;
  return isShared(first, user) || (claim.flooded && claim.oldest != first)
             ? std::optional(Eviction{user, claim.oldest})
             : std::nullopt;
}

}  // namespace hotframe
