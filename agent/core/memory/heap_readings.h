// Turns a heap's profile into a thread's readings: what was allocated, what is retained and for how
// long, and what has made the heap grow. On that thread.
#pragma once

#include <string>
#include <vector>

#include "agent/core/memory/heap_profile.h"
#include "agent/core/sampler.h"

namespace hotframe::agent {

class HeapReadings {
 public:
  struct Level {
    bool isLast;
    bool isDetailed;
    double ceiling;
  };

  HeapReadings(Sampler& sampler, HeapProfile& profile, Chance& chance) noexcept
      : sampler_(sampler), profile_(profile), chance_(chance) {}

  // Of a web request or a script.
  void begin() noexcept;
  bool levelIsDue(Instant now) const noexcept { return now >= due_; }
  // It stands for all the time since the last one. None follows the last.
  void putLevel(Instant now, const Level& level) noexcept;
  void loseAllocated(double bytes, double count) noexcept;

  // These need the other readers to be kept out.
  void putAllocated(double bytes, double count, std::span<const Frame> frames) noexcept;
  Site siteOf(std::span<const Frame> frames) noexcept;
  // Of a heap that has this much from the system.
  void putGrowth(std::uint64_t mapped) noexcept;

 private:
  void forgetVoidSites() noexcept;
  std::uint32_t presentRoute() noexcept;
  // Into stack_. Returns its route.
  std::uint32_t read(Site site) noexcept;
  void readMarker(std::string_view name) noexcept;
  // None for the present span's.
  std::optional<std::string_view> routeOf(std::uint32_t number) const noexcept;
  void put(ring::ReadingHead reading, double amount, std::span<const Frame> frames,
           std::optional<std::string_view> route) noexcept;

  Sampler& sampler_;
  HeapProfile& profile_;
  Chance& chance_;
  bool isWeb_ = false;
  Instant began_{};
  Instant covered_{};  // by levels so far
  Instant due_ = Instant::max();
  std::uint32_t namesVersion_ = 0;
  // A job's blocks outlive it. A site's route counts from 1 in these.
  std::vector<std::string> routes_;
  Stack stack_;
};

}  // namespace hotframe::agent
