#include "daemon/profile/calls.h"

namespace hotframe {
namespace {

bool isMarkerOf(CallKind kind, const Function& function) {
  return function.kind == FunctionKind::kMarker && function.name.starts_with(prefixOf(kind));
}

}  // namespace

std::string_view nameOf(CallKind kind) {
  const auto prefix = prefixOf(kind);
  return prefix.substr(1, prefix.find(']') - 1);
}

std::optional<CallKind> callKindOf(const Function& function) {
  for (const auto kind : kCallKinds) {
    if (isMarkerOf(kind, function)) {
      return kind;
    }
  }
  return std::nullopt;
}

bool isError(const Function& function) { return isMarkerOf(CallKind::kError, function); }

std::string_view callNameOf(const Function& marker) {
  return std::string_view(marker.name).substr(marker.name.find(' ') + 1);
}

Measure callTimeMeasure(CallKind kind) { return {std::string(nameOf(kind)) + "_time"}; }

Measure failedCallsMeasure() { return {"failed_calls", Measure::Of::kCount}; }

Measure repeatedCallsMeasure() { return {"repeated_call_time"}; }

Measure countedErrorsMeasure() { return {"counted_errors", Measure::Of::kCount}; }

Measure uncaughtErrorsMeasure() { return {"uncaught_errors", Measure::Of::kCount}; }

std::uint32_t callsIn(const Dictionary& dictionary, StackId stack) {
  const Function& leaf = dictionary.leaf(stack);
  return callKindOf(leaf) || isError(leaf) ? dictionary.stacks[stack].line : 0;
}

}  // namespace hotframe
