// A limited number of places for names, which go to those that are used most.
#pragma once

#include <algorithm>
#include <functional>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "daemon/profile/units.h"

namespace hotframe {

// Erases the half of a map for which `weightOf` is least.
void dropLighterHalf(auto& map, const auto& weightOf) {
  std::vector<decltype(map.begin())> entries;
  entries.reserve(map.size());
  for (auto entry = map.begin(); entry != map.end(); ++entry) {
    entries.push_back(entry);
  }
  const auto middle = entries.begin() + entries.size() / 2;
  std::nth_element(entries.begin(), middle, entries.end(),
                   [&](auto a, auto b) { return weightOf(a->second) < weightOf(b->second); });
  std::for_each(entries.begin(), middle, [&](auto entry) { map.erase(entry); });
}

// Each place has a `Content`, which goes with it. Names are known by their hashes, and a collision
// only lets one name too many in.
template <std::size_t kPlaces, typename Content = std::monostate>
class Places {
 public:
  // Adds to the name's weight. Null if it has no place.
  Content* use(std::string_view name, double weight, Second now) {
    const auto hash = std::hash<std::string_view>{}(name);
    auto holder = holders_.find(hash);
    if (holder == holders_.end()) {
      if (waiting_.size() >= 2 * kPlaces) {
        dropLighterHalf(waiting_, std::identity());
      }
      weight = waiting_[hash] += weight;
      if (holders_.size() == kPlaces && !displaceLightest(weight)) {
        return nullptr;
      }
      waiting_.erase(hash);
      holder = holders_.try_emplace(hash).first;
      floor_ = std::min(floor_, weight);
    }
    holder->second.weight += weight;
    holder->second.lastUsed = now;
    return &holder->second.content;
  }

  void forEach(const auto& visit) const {
    for (const auto& entry : holders_) {
      visit(entry.second.content);
    }
  }

  // Scales all weights, and frees the places that were not used since `horizon`.
  void age(double factor, Second horizon) {
    std::erase_if(holders_, [&](const auto& holder) { return holder.second.lastUsed < horizon; });
    for (auto& entry : holders_) {
      Holder& holder = entry.second;
      holder.weight *= factor;
      if constexpr (requires { holder.content.age(factor, horizon); }) {
        holder.content.age(factor, horizon);
      }
    }
    for (auto& [hash, weight] : waiting_) {
      weight *= factor;
    }
    floor_ *= factor;
  }

 private:
  // Names that are about equal must not take turns, or any number of them would be stored.
  static constexpr double kLead = 1.5;

  struct Holder {
    double weight = 0;
    Second lastUsed;
    Content content;
  };

  bool displaceLightest(double weight) {
    if (weight <= kLead * floor_) {
      return false;
    }
    const auto lightest = std::ranges::min_element(
        holders_, {}, [](const auto& holder) { return holder.second.weight; });
    floor_ = lightest->second.weight;
    if (weight <= kLead * floor_) {
      return false;
    }
    waiting_[lightest->first] = floor_;
    holders_.erase(lightest);
    return true;
  }

  std::unordered_map<std::size_t, Holder> holders_;
  std::unordered_map<std::size_t, double> waiting_;
  double floor_ = 0;  // no holder weighs less
};

}  // namespace hotframe
