#include "agent/core/calls/call_recorder.h"

#include <algorithm>
#include <limits>

namespace hotframe::agent {
namespace {

using ring::CallEntry;
using ring::CallRole;

constexpr std::uint32_t kRunsOfASpan = 1000;
// This bounds the rate at which a thread sends new names, which the daemon has to store.
constexpr Nanos kShortestGeneration = std::chrono::seconds(10);

// A site may outlive its recorder, as in a forked child.
std::uint32_t newNamesNumber() {
  static std::atomic<std::uint32_t> last = 0;
  return ++last;
}

}  // namespace

CallRecorder::CallRecorder(ring::Calls& memory, const EventRing& events, Outlet& outlet)
    : memory_(memory.open),
      events_(events),
      outlet_(outlet),
      namesNumber_(newNamesNumber()),
      names_(memory) {
  beginSpan();
}

CallSite CallRecorder::siteOf(const CallSubject& subject, SpeltNames* spelt) {
  if (names_.crowded()) [[unlikely]] {
    renewNames();
  }
  const CallNames::Marker marker = names_.markerOf(subject, spelt);
  return {{.marker = static_cast<std::uint16_t>(marker.counted), .kind = subject.kind},
          marker.sampled,
          namesNumber_};
}

void CallRecorder::renewNames() noexcept {
  const Instant now = Clock::now();
  if (now < nextRenewal_ || !events_.isReleasedUpTo(endOfOlderNames_) || !table_.claim()) {
    return;
  }
  putTable();
  endOfOlderNames_ = events_.end();
  nextRenewal_ = now + kShortestGeneration;
  memory_.running.first = {};
  names_.startGeneration();
  namesNumber_ = newNamesNumber();
  ++round_;
  table_.release(0);
}

ring::CallStack CallRecorder::stackOf(const CallSite& site) const noexcept {
  const CallKind kind = site.stack.kind;
  return isValid(site)
             ? site.stack
             : ring::CallStack{.marker = static_cast<std::uint16_t>(CallNames::otherOf(kind)),
                               .kind = kind};
}

CallRecorder::Tally& CallRecorder::tallyOf(const ring::CallStack& stack) noexcept {
  constexpr std::size_t kTries = 8;
  const std::uint64_t bits = std::uint64_t{stack.line} << 32 ^ std::uint64_t{stack.builtIn} << 48 ^
                             std::uint64_t{stack.caller} << 16 ^ stack.marker;
  const std::size_t home = bits * std::uint64_t{0x9e3779b97f4a7c15} >> 48;
  for (std::size_t tries = 1;; ++tries) {
    Tally& tally = tallies_[(home + tries) % tallies_.size()];
    if (tally.round == round_ && tally.stack == stack) {
      return tally;
    }
    if (tally.round != round_ || tries == kTries) {
      return tally = {stack, round_, 0, 0};
    }
  }
}

unsigned CallRecorder::ordinalAt(const CallSite& site) noexcept {
  std::uint8_t& ordinal = tallyOf(stackOf(site)).ordinal;
  return ordinal == std::numeric_limits<std::uint8_t>::max() ? ordinal : ++ordinal;
}

void CallRecorder::addLoop(const CallSite& site, Frame loop) noexcept {
  ring::CallStack stack = site.stack;
  stack.builtIn = 0;
  stack.caller = static_cast<std::uint16_t>(loop.function);
  stack.line = loop.line;
  std::uint16_t slot = 0;
  store({stack, CallRole::kLoop, Clock::now(), {}, 0, 0}, slot);
}

CallRecorder::Timing CallRecorder::start(const CallSite& site, std::uint32_t calls) noexcept {
  const Instant now = Clock::now();
  if (site.stack.marker != 0) {
    memory_.running = {
        stackOf(site), calls > 0 ? CallRole::kRun : CallRole::kSum, now, {}, calls, 1};
  }
  return {now, counted_};
}

Nanos CallRecorder::stop(const Timing& timing) noexcept {
  memory_.running.first = {};
  const Nanos elapsed = Clock::now() - timing.start;
  const Nanos own = std::clamp(elapsed - (counted_ - timing.countedBefore), Nanos{}, elapsed);
  counted_ += own;
  return own;
}

void CallRecorder::add(const CallSite& site, const CallAmount& amount) noexcept {
  const ring::CallStack stack = stackOf(site);
  // An error in a loop must not cut the run of that loop's calls.
  const bool isCall = amount.calls > 0 && stack.kind != CallKind::kError;
  const CallRole role = isCall && runsLeft_ > 0 ? CallRole::kRun : CallRole::kSum;
  std::uint16_t& slot = tallyOf(stack).slot;
  store({stack, role, amount.first, amount.time, amount.calls, amount.failed ? 1U : 0U}, slot);
  latest_ = isCall ? slot : latest_;
}

void CallRecorder::store(const CallEntry& entry, std::uint16_t& slot) noexcept {
  const std::optional<std::uint32_t> epoch = outlet_.announcedEpoch();
  if (!epoch || !table_.claim()) {
    put({&entry, 1});
    return;
  }
  if (!merge(entry, slot)) {
    if (memory_.count == memory_.entries.size()) {
      putTable();
    }
    slot = static_cast<std::uint16_t>(memory_.count);
    memory_.entries[slot] = entry;
    std::atomic_ref(memory_.count).store(slot + 1, std::memory_order_release);
    runsLeft_ -= entry.role == CallRole::kRun ? 1 : 0;
  }
  table_.release(*epoch);
}

bool CallRecorder::merge(const CallEntry& entry, std::uint16_t slot) noexcept {
  constexpr std::uint32_t kMostInAnEntry = 1 << 30;
  CallEntry& earlier = memory_.entries[slot];
  if (slot >= memory_.count || earlier.stack != entry.stack || entry.role == CallRole::kLoop ||
      earlier.role == CallRole::kLoop || std::max(earlier.calls, earlier.failed) > kMostInAnEntry) {
    return false;
  }
  if (entry.calls > 0 &&
      (earlier.role == CallRole::kRun ? slot != latest_ : entry.role == CallRole::kRun)) {
    return false;
  }
  earlier.time += entry.time;
  earlier.calls += entry.calls;
  earlier.failed += entry.failed;
  return true;
}

void CallRecorder::put(CallTable::Entries entries) noexcept {
  const std::string_view bytes(reinterpret_cast<const char*>(entries.data()), entries.size_bytes());
  if (!outlet_.announcedEpoch() || !outlet_.putCalls(bytes, names_.generation())) {
    for (const CallEntry& entry : entries) {
      table_.addUnnamed(entry);
    }
  }
}

// In this order, so that the calls count once wherever the process dies.
void CallRecorder::putTable() noexcept {
  if (memory_.count > 0) {
    outlet_.announcedEpoch();
    std::atomic_ref(memory_.voidAfter).store(events_.end(), std::memory_order_release);
    put({memory_.entries.data(), memory_.count});
    std::atomic_ref(memory_.count).store(0, std::memory_order_release);
    std::atomic_ref(memory_.voidAfter).store(0, std::memory_order_release);
  }
}

// If the collector has the table, it delivers the calls under the epoch that they were made in.
void CallRecorder::flush() noexcept {
  if (!table_.empty() && table_.claim()) {
    putTable();
    table_.release(0);
  }
}

void CallRecorder::beginSpan() noexcept {
  ++round_;
  runsLeft_ = kRunsOfASpan;
}

}  // namespace hotframe::agent
