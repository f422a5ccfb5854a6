#include "daemon/store/forwarding.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "daemon/store/codec/segment.h"
#include "daemon/store/journal/fresh_segments.h"

namespace hotframe {
namespace {

void requireAtMost(std::size_t amount, std::size_t limit, const char* what) {
  if (amount > limit) {
    throw DamagedError(fmt::format("a segment has more than {} {}", limit, what));
  }
}

// Each hour becomes a file, and each sample's stack is walked to its root.
void limitWork(const Profile& profile) {
  constexpr std::size_t kMaxHours = 1000;
  constexpr std::size_t kMaxFramesWalked = 200'000'000;
  const auto& [dictionary, records] = profile;
  std::set<Second> hours;
  const auto note = [&](Second time) {
    hours.insert(std::chrono::floor<std::chrono::hours>(time));
    requireAtMost(hours.size(), kMaxHours, "different hours");
  };
  std::vector<std::size_t> depths(dictionary.stacks.size());
  for (std::uint32_t i = 1; i < depths.size(); ++i) {
    depths[i] = depths[indexOf(dictionary.stacks[StackId{i}].caller)] + 1;
  }
  std::size_t frames = 0;
  for (const auto& sample : records.samples) {
    note(sample.time);
    frames += depths[indexOf(sample.stack)];
  }
  for (const auto& loss : records.losses) {
    note(loss.time);
  }
  for (const auto& total : records.requestTotals) {
    note(total.time);
  }
  for (const auto& speed : records.speeds) {
    note(speed.time);
  }
  for (const auto& request : records.requests) {
    note(request.end());
    for (const auto& step : request.steps) {
      frames += depths[indexOf(step.stack)];
    }
  }
  requireAtMost(frames, kMaxFramesWalked, "frames in its samples");
}

}  // namespace

CheckedSegment checkSegment(std::string blob, const std::function<void(Context&)>& admit) {
  constexpr std::size_t kMaxOriginBytes = 64;
  constexpr std::size_t kMaxKeptDecoded = std::size_t{4} << 20;
  auto segment = decodeSegment(
      blob, std::clamp(blob.size() * kMaxForeignRatio, kForeignAllowance, kMaxForeignBytes));
  if (segment.storeId.empty() || segment.storeId.size() > kMaxOriginBytes ||
      static_cast<std::int64_t>(segment.sequence) <= 0) {
    throw DamagedError("a segment does not say where it is from");
  }
  limitWork(segment.profile);

  auto& contexts = segment.profile.dictionary.contexts;
  Table<ContextId, Context> admitted;
  for (std::uint32_t i = 1; i < contexts.size(); ++i) {
    auto context = contexts[ContextId{i}];
    const auto& labels = context.labels;
    if (std::adjacent_find(labels.begin(), labels.end(), [](const Label& a, const Label& b) {
          return a.first >= b.first;
        }) != labels.end()) {
      throw DamagedError("a segment's labels are repeated or out of order");
    }
    admit(context);
    admitted.add(std::move(context));
  }
  if (admitted != contexts) {
    contexts = std::move(admitted);
    blob = encodeSegment(segment);
  }
  CheckedSegment checked{segment.storeId, segment.sequence, segment.profile.period(),
                         !segment.profile.records.losses.empty(), std::move(blob)};
  checked.traffic = trafficOf(segment.profile);
  if (memoryOf(segment.profile) <= kMaxKeptDecoded) {
    checked.profile = std::make_shared<Profile>(std::move(segment.profile));
  }
  return checked;
}

CheckedSegment amendSegment(const CheckedSegment& segment,
                            const std::function<void(Profile&)>& change) {
  auto decoded = decodeSegment(segment.blob);
  change(decoded.profile);
  auto blob = encodeSegment(decoded);
  return {segment.origin,    segment.sequence, decodeSegment(blob).profile.period(),
          segment.hasLosses, std::move(blob),  nullptr,
          segment.traffic};
}

}  // namespace hotframe
