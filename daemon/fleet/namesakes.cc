#include "daemon/fleet/namesakes.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "daemon/text/escape.h"

namespace hotframe {
namespace {

// For this long after it was last heard, a run counts as alive, and as known.
constexpr std::int64_t kAliveMs = 60'000;
constexpr std::int64_t kKnownMs = 3'600'000;
constexpr std::int64_t kLearningMs = 30'000;
constexpr std::size_t kMaxRunsOfAName = 1024;
constexpr std::size_t kMaxRuns = 100'000;

std::string_view storeOf(std::string_view instance) { return instance.substr(0, kStoreIdDigits); }

}  // namespace

std::size_t Namesakes::receive(const HostRecord& from,
                               const std::vector<CheckedSegment>& segments) {
  auto report = decodeReport(from.details);
  learnFromStore(report.receivedMs);
  const auto name = nameFor(report);
  const HostRecord record{name, from.lastContact, encodeReport(report)};
  if (name == from.host) {
    return store_.receive(record, segments);
  }
  const auto rename = [&](Profile& profile) {
    auto& contexts = profile.dictionary.contexts;
    const auto before = std::exchange(contexts, {});
    for (std::uint32_t i = 1; i < before.size(); ++i) {
      auto context = before[ContextId{i}];
      if (context.host() == from.host) {
        context.setLabel(kHostLabel, name);
      }
      contexts.add(std::move(context));
    }
  };
  std::vector<CheckedSegment> renamed;
  renamed.reserve(segments.size());
  for (const auto& segment : segments) {
    renamed.push_back(amendSegment(segment, rename));
  }
  return store_.receive(record, renamed);
}

void Namesakes::learnFromStore(std::int64_t nowMs) {
  std::unique_lock lock(mutex_);
  if (std::abs(nowMs - learntMs_) < kLearningMs) {
    return;
  }
  learntMs_ = nowMs;
  for (auto& [name, runs] : runs_) {
    count_ -= std::erase_if(
        runs, [&](const Run& run) { return std::abs(nowMs - run.lastMs) > kKnownMs; });
  }
  std::erase_if(runs_, [](const auto& each) { return each.second.empty(); });
  lock.unlock();
  try {
    const auto records = store_.hosts();
    lock.lock();
    for (const auto& record : records) {
      if (const auto report = decodeReport(record.details);
          !report.instance.empty() && std::abs(nowMs - report.receivedMs) <= kKnownMs) {
        note(report);
      }
    }
  } catch (const std::runtime_error&) {
    // One shard that is down must not hold up the hosts of the others.
  }
}

Namesakes::Run* Namesakes::note(const HostReport& report) {
  auto& runs = runs_[report.host];
  // A host that does not name its run is known by its segments, and between them by its address.
  auto run = std::find_if(runs.rbegin(), runs.rend(), [&](const Run& each) {
    return report.instance.empty() ? each.address == report.address
                                   : each.instance == report.instance;
  });
  if (run == runs.rend()) {
    if (report.instance.empty() || runs.size() == kMaxRunsOfAName || count_ == kMaxRuns) {
      return nullptr;
    }
    runs.push_back({report.instance, "", report.receivedMs, report.receivedMs});
    run = runs.rbegin();
    ++count_;
  }
  run->address = report.address;
  run->lastMs = std::max(run->lastMs, report.receivedMs);
  if (report.instanceSinceMs > 0) {
    run->sinceMs = std::min(run->sinceMs, report.instanceSinceMs);
    run->storeSinceMs = std::min(run->storeSinceMs, report.storeSinceMs);
  }
  for (const auto& other : runs) {
    if (storeOf(other.instance) == storeOf(run->instance)) {
      run->storeSinceMs = std::min(run->storeSinceMs, other.storeSinceMs);
    }
  }
  return &*run;
}

std::string Namesakes::nameFor(HostReport& report) {
  const std::lock_guard lock(mutex_);
  report.instanceSinceMs = report.storeSinceMs = 0;
  auto* const run = note(report);
  if (run == nullptr) {
    return report.host;
  }
  report.instance = run->instance;
  report.instanceSinceMs = run->sinceMs;
  report.storeSinceMs = run->storeSinceMs;

  const auto rank = [](const Run& each) {
    return std::tie(each.storeSinceMs, each.sinceMs, each.instance);
  };
  const Run* earlier = nullptr;
  bool cloned = false;
  for (const auto& other : runs_[report.host]) {
    if (rank(other) < rank(*run) && other.lastMs > run->sinceMs &&
        std::abs(report.receivedMs - other.lastMs) <= kAliveMs) {
      earlier = &other;
      cloned |= storeOf(other.instance) == storeOf(run->instance);
    }
  }
  const bool was = std::exchange(run->renamed, earlier != nullptr);
  if (earlier == nullptr) {
    return report.host;
  }
  // The store's id stays through restarts, but clones share it.
  constexpr std::size_t kDigits = 6;
  const auto from = cloned && run->instance.size() > kStoreIdDigits ? kStoreIdDigits : 0;
  auto name = report.host + '~' + run->instance.substr(from, kDigits);
  if (!was) {
    log_.warn(fmt::format(
        "two hosts send as {}, from {} and {}: the second is stored as {} until it is given a name "
        "of its own with --host",
        quote(report.host), earlier->address, run->address, quote(name)));
  }
  return name;
}

}  // namespace hotframe
