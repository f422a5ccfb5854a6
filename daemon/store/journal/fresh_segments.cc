#include "daemon/store/journal/fresh_segments.h"

namespace hotframe {

std::size_t memoryOf(const Profile& profile) {
  constexpr std::size_t kBucketBytes = 64;
  const auto& [names, records] = profile;
  auto bytes = names.stacks.size() * sizeof(Frame) + records.samples.size() * sizeof(Sample) +
               records.losses.size() * sizeof(Loss) + records.speeds.size() * sizeof(Speed);
  for (std::uint32_t i = 1; i < names.functions.size(); ++i) {
    const auto& function = names.functions[FunctionId{i}];
    bytes +=
        sizeof(Function) + function.name.size() + function.file.size() + function.className.size();
  }
  for (std::uint32_t i = 1; i < names.opcodes.size(); ++i) {
    bytes += sizeof(std::string) + names.opcodes[OpcodeId{i}].size();
  }
  for (std::uint32_t i = 1; i < names.contexts.size(); ++i) {
    const auto& context = names.contexts[ContextId{i}];
    bytes += sizeof(Context) + context.service.size() + context.route.size();
    for (const auto& [key, value] : context.labels) {
      bytes += sizeof(Label) + key.size() + value.size();
    }
  }
  for (const auto& total : records.requestTotals) {
    bytes += sizeof(RequestTotal) + total.stats.histogram.size() * kBucketBytes;
  }
  for (const auto& request : records.requests) {
    bytes += sizeof(Request) + request.id.size() + request.method.size() + request.traceId.size() +
             request.spanId.size() + request.steps.size() * sizeof(Step);
  }
  return bytes;
}

void FreshSegments::add(Position position, std::shared_ptr<const Profile> profile) {
  const auto bytes = memoryOf(*profile);
  const std::lock_guard guard(mutex_);
  if (bytes_ + bytes <= kMaxBytes) {
    entries_[position] = {std::move(profile), bytes};
    bytes_ += bytes;
  }
}

void FreshSegments::forget(Position through) {
  Entries gone;  // freed after the lock is
  const std::lock_guard guard(mutex_);
  while (!entries_.empty() && entries_.begin()->first <= through) {
    bytes_ -= entries_.begin()->second.bytes;
    gone.insert(entries_.extract(entries_.begin()));
  }
}

FreshSegments::Entries FreshSegments::entries() const {
  const std::lock_guard guard(mutex_);
  return entries_;
}

}  // namespace hotframe
