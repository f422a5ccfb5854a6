#include "daemon/ingest/session/wire_checks.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "daemon/profile/method.h"
#include "proto/framing.h"

namespace hotframe {

void throwOverLimit(std::size_t size, std::size_t limit, const char* what) {
  throw ProtocolError(fmt::format("{} {} exceed the limit of {}", size, what, limit));
}

void throwNoEntry(std::uint32_t number, const char* what) {
  throw ProtocolError(fmt::format("{} {} is not in the dictionary", what, number));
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

void readFunction(const wire::Function& in, const Function& model, Function& out) {
  const auto join = [](const std::string& start, std::size_t shared, const std::string& end,
                       std::string& whole) {
    require(shared <= start.size(), "a function shares more than its model has");
    checkedName(whole.assign(start, 0, shared).append(end));
  };
  join(model.name, in.shared_name(), in.name(), out.name);
  join(model.file, in.shared_file(), in.file(), out.file);
  join(model.className, in.shared_class(), in.class_name(), out.className);
  require(!out.name.empty(), "a function has no name");
  out.firstLine = in.first_line();
  out.kind = wire::FunctionKind_IsValid(in.kind()) ? static_cast<FunctionKind>(in.kind())
                                                   : FunctionKind::kUser;
}

Context toContext(const wire::Context& in) {
  requireAtMost(in.labels_size(), wire::kMaxLabels, "labels");
  Context context{checkedValue(in.service()), checkedValue(in.route())};
  for (const auto& label : in.labels()) {
    context.setLabel(checkedValue(label.key()), checkedValue(label.value()));
  }
  setMethod(context, in.method());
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
  const std::uint64_t largest = Amount::maxStored().count() / seconds;
  return Amount(Int128{std::min(in.weight_ns(), largest)} * seconds);
}

std::uint64_t fingerprint(const AgentKey& agent, std::uint64_t request) {
  return XXH3_64bits_withSeed(&request, sizeof request, agent.agentId);
}

std::string requestId(const AgentKey& agent, std::uint64_t request, const std::string& given) {
  return given.empty() ? fmt::format("{:016x}", fingerprint(agent, request)) : given;
}

}  // namespace hotframe
