// Counts the current span's errors by place. The first errors of a place go straight to the call
// recorder. Later ones only add to a counter in the ring's memory, which is passed on at the next
// tick or when the collector runs.
#pragma once

#include <array>
#include <bitset>
#include <span>

#include "agent/core/calls/call_recorder.h"
#include "agent/core/errors/stack_stride.h"
#include "agent/core/os/word_digest.h"

namespace hotframe::agent {

class ErrorTally {
 public:
  // Only the interpreter knows what these mean.
  struct Key {
    std::uintptr_t place;
    std::uintptr_t type;
    std::uint64_t digest;

    bool operator==(const Key&) const = default;
  };
  struct Site {
    Key key{};
    // Never 0. It has 24 bits, of which the lowest are the site's slot.
    std::uint32_t serial = 0;
    std::uint32_t visits = 0;  // the interpreter's own
    std::uintptr_t frame = 0;  // likewise
    ring::RepeatedErrors* repeated = nullptr;
    StackStride* stride = nullptr;
    CallSite names;
  };

  explicit ErrorTally(CallRecorder& recorder) : recorder_(recorder) {}

  Site* find(const Key& key) noexcept {
    if (latest_->key == key) {
      return latest_;
    }
    for (Site& site : bucketOf(key)) {
      if (site.key == key) {
        return latest_ = &site;
      }
    }
    return nullptr;
  }
  // Null if another has taken its slot.
  const Site* find(std::uint32_t serial) const noexcept {
    const Site& site = sites_[serial % kSites];
    return serial != 0 && site.serial == serial ? &site : nullptr;
  }
  Site& add(const Key& key, const CallSite& names) noexcept;

  // False, doing nothing, if this error is to have a stack.
  bool countQuickly(Site& site) noexcept {
    const bool skipped = site.stride->skip();
    addTo(site, skipped ? 1 : 0);
    hasPending_ = true;
    return skipped;
  }
  // Returns the weight of its stack, or 0 if it is to have none.
  std::uint32_t count(Site& site) noexcept;
  void countUncaught(const CallSite& names) noexcept;

  void flush() noexcept {
    if (hasPending_) {
      flushSites();
    }
  }
  void beginSpan() noexcept;

 private:
  static constexpr std::size_t kSites = std::tuple_size_v<decltype(ring::OpenCalls::errors)>;
  static constexpr std::size_t kBucketSites = 8;

  std::span<Site> bucketOf(const Key& key) noexcept {
    const std::uint64_t hash = digestOfWords({key.place, key.type, key.digest});
    return std::span(sites_).subspan(hash % (kSites / kBucketSites) * kBucketSites, kBucketSites);
  }
  static void addTo(Site& site, std::uint32_t errors) noexcept {
    const std::atomic_ref count(site.repeated->count);
    count.store(count.load(std::memory_order_relaxed) + errors, std::memory_order_release);
  }
  void flushSites() noexcept;
  void flush(Site& site, Instant now) noexcept;

  CallRecorder& recorder_;
  bool hasPending_ = false;
  std::bitset<kSites / kBucketSites> usedBuckets_;  // in this span
  std::uint32_t sitesAdded_ = 0;
  std::array<Site, kSites> sites_{};
  Site* latest_ = sites_.data();
  // By the names of a site, so that they outlast a span. Two sites may share one.
  std::array<StackStride, 256> strides_{};
  std::minstd_rand random_{static_cast<std::uint32_t>(Clock::now().time_since_epoch().count())};
};

}  // namespace hotframe::agent
