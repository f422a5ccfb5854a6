// Counts the time and the requests that were dropped while no daemon was reading, by context, until
// they can be reported as lost.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "proto/ring.h"

namespace hotframe::agent {

class Dropped {
 public:
  using ByContext = std::map<std::string, ring::Amount>;

  // False, adding nothing, if there is no room for another context.
  bool add(const std::string& context, ring::Amount amount) {
    constexpr std::size_t kMaxBytes = std::size_t{64} << 10;
    constexpr std::size_t kBytesOfAnEntry = 128;
    auto entry = amounts_.find(context);
    if (entry == amounts_.end()) {
      if (bytes_ > kMaxBytes) {
        return false;
      }
      entry = amounts_.emplace(context, ring::Amount{}).first;
      bytes_ += context.size() + kBytesOfAnEntry;
    }
    for (ring::Amount* sum : {&entry->second, &total_}) {
      sum->weight += amount.weight;
      sum->requests += amount.requests;
    }
    return true;
  }

  bool empty() const { return amounts_.empty(); }
  ring::Amount total() const { return total_; }
  ByContext take() { return std::exchange(*this, {}).amounts_; }

 private:
  ByContext amounts_;
  ring::Amount total_{};
  std::size_t bytes_ = 0;
};

}  // namespace hotframe::agent
