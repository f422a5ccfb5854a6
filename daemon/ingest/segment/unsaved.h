// The totals of what has arrived and is not stored yet. If the open segment has to be given up,
// these are what is counted as lost.
#pragma once

#include <map>
#include <optional>

#include "daemon/profile/profile.h"

namespace hotframe {

class Unsaved {
 public:
  // A uid, which native samples lack, and a service.
  using Key = std::pair<std::optional<std::uint32_t>, std::string>;

  // For the caller to add to, which cannot fail.
  Loss& totalOf(Key key, Second now) {
    constexpr std::size_t kNamedServices = 1000;
    if (key.second.empty()) {
      key.second = "[unknown]";
    } else if (totals_.size() >= kNamedServices && !totals_.contains(key)) {
      key.second = "[other]";
    }
    return totals_.try_emplace(std::move(key), Loss{now, {}, LossCause::kOverloaded}).first->second;
  }

  // It allocates nothing.
  void takeFrom(Unsaved& other) {
    totals_.merge(other.totals_);
    for (const auto& [key, more] : other.totals_) {
      auto& total = totals_.at(key);
      total.time = std::min(total.time, more.time);
      addTo(total.weight, more.weight);
      addTo(total.requests, more.requests);
    }
    other.totals_.clear();
  }

  const std::map<Key, Loss>& totals() const { return totals_; }

 private:
  std::map<Key, Loss> totals_;
};

}  // namespace hotframe
