#include "agent/core/memory/heap_readings.h"

#include <algorithm>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;
using ring::Reading;
using std::chrono::seconds;

// The stacks of one level. All of them have to fit into the ring together.
constexpr std::size_t kUsualStacks = 64;
constexpr std::size_t kDetailedStacks = 256;
constexpr std::size_t kGrowingStacks = 16;
constexpr std::size_t kMostRoutes = 256;

}  // namespace

void HeapReadings::begin() noexcept {
  isWeb_ = !sampler_.work().method.empty();
  began_ = covered_ = Clock::now();
  due_ = covered_ + 1s;
}

void HeapReadings::put(ring::ReadingHead reading, double amount, std::span<const Frame> frames,
                       std::optional<std::string_view> route) noexcept {
  reading.amount = chance_.rounded(amount);
  if (reading.amount > 0) {
    sampler_.putReading(reading, frames, route);
  }
}

void HeapReadings::putAllocated(double bytes, double count,
                                std::span<const Frame> frames) noexcept {
  // A worker that waits for a job is in no span.
  const auto route = sampler_.busy() ? std::nullopt : std::optional<std::string_view>("");
  put({Reading::kAllocated}, bytes, frames, route);
  put({Reading::kAllocations}, count, frames, route);
}

void HeapReadings::loseAllocated(double bytes, double count) noexcept {
  sampler_.loseReading({Reading::kAllocated, 0, chance_.rounded(bytes)});
  sampler_.loseReading({Reading::kAllocations, 0, chance_.rounded(count)});
}

void HeapReadings::forgetVoidSites() noexcept {
  if (std::exchange(namesVersion_, sampler_.namesVersion()) != sampler_.namesVersion()) {
    profile_.forgetSites();
  }
}

Site HeapReadings::siteOf(std::span<const Frame> frames) noexcept {
  forgetVoidSites();
  return std::ranges::count(frames, FunctionId::kNone, &Frame::function) > 0
             ? Site::kUnknown
             : profile_.siteOf(frames, presentRoute());
}

std::uint32_t HeapReadings::presentRoute() noexcept {
  const std::string& route = sampler_.work().route.name;
  if (isWeb_ || route.empty() || !sampler_.busy()) {
    return 0;
  }
  const auto index =
      static_cast<std::uint32_t>(std::ranges::find(routes_, route) - routes_.begin());
  try {
    if (index == routes_.size() && index < kMostRoutes) {
      routes_.push_back(route);
    }
  } catch (const std::bad_alloc&) {
    // Its blocks have no route then.
  }
  return index < routes_.size() ? index + 1 : 0;
}

std::optional<std::string_view> HeapReadings::routeOf(std::uint32_t number) const noexcept {
  if (isWeb_) {
    return std::nullopt;
  }
  return number == 0 ? std::string_view() : routes_[number - 1];
}

void HeapReadings::readMarker(std::string_view name) noexcept {
  stack_.storage[0] = {sampler_.functionSink().idOf({.name = name}), 0};
  stack_.depth = 1;
}

std::uint32_t HeapReadings::read(Site site) noexcept {
  if (site == Site::kUnknown) {
    readMarker("[unresolved]");
    return 0;
  }
  return profile_.sites().read(site, stack_);
}

// A level holds for whole seconds, and a script's last one for at least one. Web requests are too
// many for that: each counts for just as long as it took.
void HeapReadings::putLevel(Instant now, const Level& level) noexcept {
  if (due_ == Instant::max()) {
    return;
  }
  const Nanos time = now - covered_;
  const bool isBrief = level.isLast && isWeb_;
  const seconds held = isBrief        ? 1s
                       : level.isLast ? std::max(std::chrono::ceil<seconds>(time), seconds(1))
                                      : std::chrono::floor<seconds>(time);
  const double scale = isBrief ? std::chrono::duration<double>(time).count() : 1;
  if (!profile_.blocks().all().empty() || !profile_.mappings().all().empty()) {
    const auto alone = level.isLast ? sampler_.excludeReaders() : sampler_.tryToExcludeReaders();
    if (!alone && !level.isLast) {
      return;
    }
    if (alone) {
      forgetVoidSites();
    }
    const std::size_t most = level.isDetailed ? kDetailedStacks : kUsualStacks;
    for (const HeapProfile::Share& share : profile_.levels(most, level.ceiling)) {
      ring::ReadingHead reading{Reading::kRetained, share.samples,
                                static_cast<std::uint64_t>(share.bytes * scale),
                                static_cast<std::uint64_t>(held.count()), covered_};
      if (!alone) {
        sampler_.loseReading(reading);
        reading.what = Reading::kRetainedBlocks;
        reading.amount = chance_.rounded(share.count * scale);
        sampler_.loseReading(reading);
        continue;
      }
      const std::optional<std::string_view> route = routeOf(read(share.site));
      put(reading, share.bytes * scale, stack_.frames(), route);
      reading.what = Reading::kRetainedBlocks;
      put(reading, share.count * scale, stack_.frames(), route);
    }
  }
  covered_ += held;
  due_ = level.isLast ? Instant::max() : covered_ + std::clamp<Nanos>((now - began_) / 10, 1s, 5s);
}

void HeapReadings::putGrowth(std::uint64_t mapped) noexcept {
  const auto putStack = [this](std::uint64_t bytes) {
    if (bytes > 0) {
      sampler_.putReading({Reading::kHeapGrowth, 1, bytes}, stack_.frames());
    }
  };
  forgetVoidSites();
  std::uint64_t others = 0;
  for (std::size_t index = 0; const HeapProfile::Share& share : profile_.growth()) {
    const auto bytes = static_cast<std::uint64_t>(share.bytes);
    mapped -= std::min(mapped, bytes);
    if (index++ < kGrowingStacks) {
      read(share.site);
      putStack(bytes);
    } else {
      others += bytes;
    }
  }
  readMarker("[other]");
  putStack(others);
  readMarker("[reused]");
  putStack(mapped);
}

}  // namespace hotframe::agent
