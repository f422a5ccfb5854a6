// Tells the name of a file or an eval from whatever string has since been put in its memory, which
// may be the application's data. It keeps a copy of each name that the compiler gives out.
#pragma once

#include <array>
#include <atomic>
#include <string>
#include <string_view>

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
  void remember(std::string_view name) noexcept;
  bool has(std::string_view name) const noexcept;

  Templates& templates() noexcept { return templates_; }
  const Templates& templates() const noexcept { return templates_; }

  // Most requests load the files of the last one, so the names are kept until they pile up.
  bool pilingUp() const noexcept { return bytes_ > kMaxBytes / 16 || templates_.pilingUp(); }
  // Between requests, while no other thread asks.
  void clear() noexcept;

 private:
  struct Name {
    const Name* next;
    std::string text;
  };
  static std::size_t chainOf(std::string_view name) noexcept;

  static constexpr std::size_t kChains = 1024;
  std::array<std::atomic<const Name*>, kChains> chains_{};
  std::size_t bytes_ = 0;
  Templates templates_;
};

}  // namespace hotframe::php
