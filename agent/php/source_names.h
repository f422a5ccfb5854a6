// Tells the name of a file or an eval from whatever string has since been put in its memory. That
// may be the application's data, or an exception's copy of another file's name. It keeps a copy of
// each name that the compiler gives out, and where the latest ones were put.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "agent/core/os/word_digest.h"
#include "agent/php/frameworks/templates.h"

namespace hotframe::php {

// One PHP thread's. Any thread may ask, and none waits.
class SourceNames {
 public:
  // Room for over 100,000 files. The frames of later ones have no name.
  static constexpr std::size_t kMaxBytes = std::size_t{16} << 20;

  SourceNames() = default;
  SourceNames(const SourceNames&) = delete;
  ~SourceNames() { clear(); }

  // Those in opcache's shared memory need no copy.
  void remember(std::string_view name, std::uintptr_t address) noexcept;
  // What the compiler last put there, even if it has been freed. Empty if that is long ago.
  std::string_view nameAt(std::uintptr_t address) const noexcept;
  bool has(std::string_view name) const noexcept { return find(name) != nullptr; }

  Templates& templates() noexcept { return templates_; }
  const Templates& templates() const noexcept { return templates_; }

  // Most requests load the files of the last one, so the names are kept until they pile up.
  bool pilingUp() const noexcept { return bytes_ > kMaxBytes / 16 || templates_.pilingUp(); }
  // Between requests, while no other thread asks.
  void clear() noexcept;

 private:
  struct Name {
    Name* const next;
    const std::string text;
    std::atomic<std::uintptr_t> lastAddress = 0;
  };
  static std::size_t chainOf(std::string_view name) noexcept;
  std::size_t slotOf(std::uintptr_t address) const noexcept {
    return agent::digestOfWords({address}) % byAddress_.size();
  }
  Name* find(std::string_view name) const noexcept;
  // Null if there is no room, and its frames will then be [unresolved].
  Name* add(std::string_view name) noexcept;

  static constexpr std::size_t kChains = 1024;
  std::array<std::atomic<Name*>, kChains> chains_{};
  std::array<std::atomic<const Name*>, 256> byAddress_{};
  std::size_t bytes_ = 0;
  Templates templates_;
};

}  // namespace hotframe::php
