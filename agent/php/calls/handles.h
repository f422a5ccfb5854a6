// What the drivers remember about the program's connections, statements and transfers, because
// PHP's extensions do not expose it. PHP does not report when one is freed. So a new one overwrites
// the entry with its number, and unused entries are eventually dropped.
#pragma once

#include <array>
#include <string>
#include <unordered_map>

#include "agent/core/calls/call_recorder.h"
#include "agent/core/calls/url_shape.h"
#include "agent/php/engine.h"

namespace hotframe::php {

struct Handle {
  agent::CallSite last{};    // the call that further waits belong to
  agent::Nanos prepared{};   // what preparing took, which counts with the first execution
  std::uint64_t detail = 0;  // the driver's own
  std::string target{};      // its server or database
  std::string text{};        // a statement's shape
  agent::UrlShape url{};
  std::string method{};  // as curl was given it
};

// A reference lasts until the next entry is asked for.
template <typename Entry>
class Handles {
 public:
  // Null if there is none.
  Entry* find(std::uint64_t key) {
    auto& [latestKey, latest] = latest_[key % latest_.size()];
    if (latest != nullptr && latestKey == key) {
      return latest;
    }
    if (const auto entry = recent_.find(key); entry != recent_.end()) {
      latestKey = key;
      return latest = &entry->second;
    }
    auto older = older_.extract(key);
    return older ? &(add(key) = std::move(older.mapped())) : nullptr;
  }
  Entry& operator[](std::uint64_t key) {
    Entry* known = find(key);
    return known != nullptr ? *known : add(key);
  }

 private:
  static constexpr std::size_t kMostRecent = 4096;

  Entry& add(std::uint64_t key) {
    if (recent_.size() == kMostRecent) {
      older_ = std::exchange(recent_, {});
      latest_ = {};
    }
    return recent_[key];
  }

  std::array<std::pair<std::uint64_t, Entry*>, 256> latest_{};  // spares the map's pointers
  std::unordered_map<std::uint64_t, Entry> recent_;
  std::unordered_map<std::uint64_t, Entry> older_;
};

}  // namespace hotframe::php
