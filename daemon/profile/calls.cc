#include "daemon/profile/calls.h"

namespace hotframe {
namespace {

constexpr std::array<std::string_view, kCallKinds.size()> kCallPrefixes{"[sql] ", "[http] ",
                                                                        "[cache] "};

}  // namespace

std::string_view nameOf(CallKind kind) {
  const auto prefix = kCallPrefixes.at(indexOf(kind));
  return prefix.substr(1, prefix.find(']') - 1);
}

std::optional<CallKind> callKindOf(const Function& function) {
  for (const auto kind : kCallKinds) {
    if (function.kind == FunctionKind::kMarker &&
        function.name.starts_with(kCallPrefixes.at(indexOf(kind)))) {
      return kind;
    }
  }
  return std::nullopt;
}

std::string_view callNameOf(const Function& marker) {
  return std::string_view(marker.name).substr(marker.name.find(' ') + 1);
}

Measure callTimeMeasure(CallKind kind) { return {std::string(nameOf(kind)) + "_time"}; }

Measure failedCallsMeasure() { return {"failed_calls", Measure::Of::kCount}; }

Measure repeatedCallsMeasure() { return {"repeated_call_time"}; }

std::uint32_t callsIn(const Dictionary& dictionary, StackId stack) {
  return callKindOf(dictionary.leaf(stack)) ? dictionary.stacks[stack].line : 0;
}

}  // namespace hotframe
