// Remembers which function an address meant, so that a known frame is named without touching the
// function's own memory. Entries expire by their Lifetime, which costs no sweep.
#pragma once

#include <algorithm>
#include <array>

#include "agent/core/os/pages.h"
#include "agent/php/function_namer.h"

namespace hotframe::php {

class FunctionCache {
 public:
  struct Entry {
    std::uintptr_t key = 0;
    std::uintptr_t opcodes = 0;
    std::uint32_t opcodeCount = 0;
    std::uint32_t lastLine = 0;  // or the number of a template
    std::uint32_t epoch = 0;
    agent::FunctionId id = agent::FunctionId::kNone;
    Lifetime lifetime = Lifetime::kNow;
    bool hidden : 1 = false;
    bool isTemplate : 1 = false;

    OpcodeRange code() const noexcept { return {opcodes, opcodeCount}; }
  };
  static_assert(sizeof(Entry) == 32);

  Entry* find(std::uintptr_t key) noexcept {
    for (Entry& entry : setOf(key)) {
      if (entry.key == key && alive(entry)) {
        return &entry;
      }
    }
    return nullptr;
  }

  void prefetch(std::uintptr_t key) const noexcept {
    const Set& set = setOf(key);
    __builtin_prefetch(&set.front());
    __builtin_prefetch(&set.back());
  }

  void add(Entry entry) noexcept {
    if (entry.lifetime == Lifetime::kNow) {
      return;
    }
    entry.epoch = epoch_;
    Entry* slot = find(entry.key);
    if (slot == nullptr) {
      Set& set = setOf(entry.key);
      auto* free = std::ranges::find_if(set, [this](const Entry& e) { return !alive(e); });
      slot = free != set.end() ? free : &set[++evictions_ % set.size()];
    }
    *slot = entry;
  }

  [[gnu::noinline]] void remove(std::uintptr_t key) noexcept {
    if (Entry* entry = find(key)) {
      *entry = {};
    }
  }

  // Ends this lifetime and all shorter ones.
  [[gnu::noinline]] void expire(Lifetime lifetime) noexcept {
    if (++epoch_ == 0) {
      std::ranges::fill(sets_.all(), Set{});
      epoch_ = 1;
      lifetime = Lifetime::kProcess;
    }
    std::fill(oldestAlive_.begin() + static_cast<int>(lifetime), oldestAlive_.end(), epoch_);
  }

 private:
  using Set = std::array<Entry, 4>;
  static constexpr int kSetBits = 10;

  Set& setOf(std::uintptr_t key) const noexcept {
    return sets_[(key * std::uint64_t{0x9e3779b97f4a7c15}) >> (64 - kSetBits)];
  }
  bool alive(const Entry& entry) const noexcept {
    return entry.epoch >= oldestAlive_[static_cast<std::size_t>(entry.lifetime)];
  }

  agent::Pages<Set, std::size_t{1} << kSetBits> sets_;
  std::uint32_t epoch_ = 1;
  std::array<std::uint32_t, 5> oldestAlive_{1, 1, 1, 1, 1};
  std::uint32_t evictions_ = 0;
};

}  // namespace hotframe::php
