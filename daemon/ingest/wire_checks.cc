#include "daemon/ingest/wire_checks.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "proto/framing.h"

namespace hotframe {

void requireAtMost(std::size_t size, std::size_t limit, const char* what) {
  if (size > limit) {
    throw ProtocolError(fmt::format("{} {} exceed the limit of {}", size, what, limit));
  }
}

const std::string& checkedName(const std::string& text) {
  requireAtMost(text.size(), wire::kMaxNameBytes, "bytes in a name");
  return text;
}

const std::string& checkedValue(const std::string& text) {
  requireAtMost(text.size(), wire::kMaxValueBytes, "bytes in a value");
  return text;
}

Duration checkedDuration(std::uint64_t ns) {
  require(ns <= static_cast<std::uint64_t>(kLongest.count()), "a duration is over a year");
  return Duration(ns);
}

Duration saturated(std::uint64_t ns) {
  return Duration(std::min<std::uint64_t>(ns, Duration::max().count()));
}

ThreadState checkedState(wire::ThreadState state) {
  require(wire::ThreadState_IsValid(state), "a thread state is unknown");
  return static_cast<ThreadState>(state);
}

Function toFunction(const wire::Function& in) {
  require(!in.name().empty(), "a function has no name");
  return {checkedName(in.name()), checkedName(in.file()), checkedName(in.class_name()),
          in.first_line(),
          wire::FunctionKind_IsValid(in.kind()) ? static_cast<FunctionKind>(in.kind())
                                                : FunctionKind::kUser};
}

Context toContext(const wire::Context& in) {
  requireAtMost(in.labels_size(), wire::kMaxLabels, "labels");
  Context context{checkedValue(in.service()), checkedValue(in.route())};
  for (const auto& label : in.labels()) {
    context.setLabel(checkedValue(label.key()), checkedValue(label.value()));
  }
  return context;
}

Measure toMeasure(const wire::Measured& in) {
  const auto& name = checkedValue(in.name());
  require(!name.empty() && name != kTimeMeasure &&
              name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos,
          "a measure's name is not allowed");
  // What a later release has more units for can still be counted.
  return {name,
          wire::Unit_IsValid(in.unit()) ? static_cast<Measure::Of>(in.unit()) : Measure::Of::kCount,
          in.level_seconds() > 0};
}

Amount weightOf(const wire::Measured& measured, const wire::Sample& in) {
  const std::int64_t seconds = std::max(measured.level_seconds(), 1U);
  const std::uint64_t largest = Amount::max().count() / seconds;
  return Amount(static_cast<std::int64_t>(std::min(in.weight_ns(), largest)) * seconds);
}

std::uint64_t fingerprint(const AgentKey& agent, std::uint64_t request) {
  return XXH3_64bits_withSeed(&request, sizeof request, agent.agentId);
}

std::string requestId(const AgentKey& agent, std::uint64_t request, const std::string& given) {
  return given.empty() ? fmt::format("{:016x}", fingerprint(agent, request)) : given;
}

}  // namespace hotframe
