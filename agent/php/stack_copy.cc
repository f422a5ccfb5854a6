#include "agent/php/stack_copy.h"

namespace hotframe::php {
namespace {

constexpr std::size_t kFrameBytes = sizeof(zend_execute_data);
// Around the top of the VM stack, which may rise or fall before the instant. A wider window takes
// longer to copy, and the instant then misses functions that are as short as that.
constexpr std::size_t kWindowBelow = 768;
constexpr std::size_t kWindowAbove = 640;

EngineMemory::Range rangeOf(const auto& value) { return {addressOf(&value), sizeof value}; }

template <typename T>
const T& valueAt(const char* bytes) {
  return *reinterpret_cast<const T*>(bytes);
}

}  // namespace

StackCopy::Call StackCopy::callAt(std::uintptr_t address, const zend_execute_data& frame) noexcept {
  return {address, addressOf(loadRacy(frame.func)), addressOf(loadRacy(frame.prev_execute_data))};
}

bool StackCopy::take(agent::Nanos settle) noexcept {
  ++copies_;
  const std::uintptr_t page = addressOf(loadRacy(stack_.globals.vm_stack));
  page_ = {page, addressOf(loadRacy(stack_.globals.vm_stack_end)) - page};
  survey();
  chooseParts();
  for (const agent::Instant end = agent::Clock::now() + settle; agent::Clock::now() < end;) {
  }
  if (!copyParts()) {
    outliers_ = {};  // one may have been unmapped
    return false;
  }
  memory_.refresh();
  depthWalked_ = 0;
  const Part& work = parts_.back();
  top_ = {valueAt<std::uintptr_t>(work.before + sizeof(EngineWork)),
          valueAt<std::uintptr_t>(work.before + offsetof(EngineWork, gc)),
          valueAt<std::uintptr_t>(work.before + offsetof(EngineWork, compile))};
  return std::memcmp(work.before, work.after, sizeof(EngineWork)) == 0;
}

void StackCopy::survey() noexcept {
  memory_.refresh();
  std::uintptr_t address = addressOf(loadRacy(stack_.globals.current_execute_data));
  prefetch(address - 2 * kWindowBelow, 2 * kWindowBelow);
  std::size_t depth = 0;
  for (const zend_execute_data* frame = nullptr; depth < surveyStorage_.size() && address != 0 &&
                                                 (frame = memory_.frame(address)) != nullptr;) {
    surveyStorage_[depth] = callAt(address, *frame);
    address = surveyStorage_[depth++].caller;
  }
  surveyed_ = std::span(surveyStorage_).first(depth);
  for (const Call& call : surveyed_.first(std::min(depth, kOutliers))) {
    rememberIfOutlier(call.address);
  }
}

bool StackCopy::wasSurveyed(const Call& call) noexcept {
  const auto found = std::ranges::find(surveyed_, call);
  if (found == surveyed_.end()) {
    return false;
  }
  surveyed_ = {found + 1, surveyed_.end()};
  return true;
}

void StackCopy::rememberIfOutlier(std::uintptr_t address) noexcept {
  if (page_.holds(address, kFrameBytes)) {
    return;
  }
  auto* slot = std::ranges::find(outliers_, address, &Outlier::address);
  if (slot == outliers_.end()) {
    slot = std::ranges::min_element(outliers_, {}, &Outlier::lastMet);
  }
  *slot = {address, copies_};
}

void StackCopy::chooseParts() noexcept {
  constexpr std::uint64_t kRememberedFor = 16;
  std::size_t count = 0;
  for (const Outlier& outlier : outliers_) {
    if (outlier.address != 0 && copies_ - outlier.lastMet < kRememberedFor) {
      partStorage_[count++].range = {outlier.address, kFrameBytes};
    }
  }
  // In a switch of fibers, the page's bounds and the top may each be of another.
  const std::uintptr_t top = addressOf(loadRacy(stack_.globals.vm_stack_top));
  if (page_.holds(top, 0)) {
    const std::size_t below = std::min(top - page_.start, kWindowBelow);
    const std::size_t above = std::min(page_.start + page_.size - top, kWindowAbove);
    partStorage_[count++].range = {top - below, below + above};
  }
  partStorage_[count++].range = rangeOf(stack_.work);
  parts_ = std::span(partStorage_).first(count);
}

// The parts, the pointer to the top frame, and the parts backwards.
bool StackCopy::copyParts() noexcept {
  constexpr std::size_t kMostOfParts =
      kOutliers * kFrameBytes + kWindowBelow + kWindowAbove + sizeof(EngineWork);
  static_assert(2 * kMostOfParts + sizeof(std::uintptr_t) <= sizeof bytes_);
  static_assert(2 * kMaxParts + 1 <= agent::GuardedReader::kMaxRanges);

  std::array<Range, 2 * kMaxParts + 1> ranges;
  std::size_t count = 0;
  const char* next = bytes_.data();
  const auto add = [&](Range range) {
    ranges[count++] = range;
    return std::exchange(next, next + range.size);
  };
  for (Part& part : parts_) {
    part.before = add(part.range);
  }
  add({addressOf(&stack_.globals.current_execute_data), sizeof(std::uintptr_t)});
  for (std::size_t i = parts_.size(); i-- > 0;) {
    parts_[i].after = add(parts_[i].range);
  }
  for (const Range& range : std::span(ranges).first(parts_.size() + 1)) {
    prefetch(range.start, range.size);
  }
  return memory_.gather(bytes_.data(), std::span(ranges).first(count));
}

const zend_execute_data* StackCopy::frame(std::uintptr_t address) noexcept {
  if (address % alignof(zend_execute_data) != 0) {
    return nullptr;
  }
  if (++depthWalked_ <= kOutliers) {
    rememberIfOutlier(address);
  }
  for (const Part& part : parts_) {
    if (part.range.holds(address, kFrameBytes)) {
      const auto& before = valueAt<zend_execute_data>(part.before + (address - part.range.start));
      const auto& after = valueAt<zend_execute_data>(part.after + (address - part.range.start));
      const bool same = callAt(address, before) == callAt(address, after) &&
                        Z_TYPE_INFO(before.This) == Z_TYPE_INFO(after.This) &&
                        before.run_time_cache == after.run_time_cache;
      return same ? &before : nullptr;
    }
  }
  const zend_execute_data* inPlace = memory_.frame(address);
  if (inPlace == nullptr) {
    return nullptr;
  }
  late_ = *inPlace;
  return depthWalked_ > kCheckedDepth || wasSurveyed(callAt(address, late_)) ? &late_ : nullptr;
}

}  // namespace hotframe::php
