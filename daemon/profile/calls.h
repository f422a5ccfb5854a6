// How statements and outbound calls are stored. A call is a marker such as "[sql] SELECT ?", whose
// file is its server or database. It stands on the built-in function that made it, and that on the
// application's own frame.
#pragma once

#include "daemon/profile/profile.h"

namespace hotframe {

enum class CallKind : std::uint8_t { kSql, kHttp, kCache };

inline constexpr std::array kCallKinds{CallKind::kSql, CallKind::kHttp, CallKind::kCache};

std::string_view nameOf(CallKind kind);
// None unless it is a call's marker.
std::optional<CallKind> callKindOf(const Function& function);
// Without its kind.
std::string_view callNameOf(const Function& marker);

// The exact time in calls of that kind. Its samples' ticks are the number of calls.
Measure callTimeMeasure(CallKind kind);
Measure failedCallsMeasure();
// The time in calls that one request made more than once. The marker's line says how often, the
// ticks are requests. Its frames are the one with the loop, the caller and the marker, of which the
// first or the first two may be missing.
Measure repeatedCallsMeasure();

// Beside its samples, a request's steps have its runs of equal calls. Their marker's line says how
// many calls they were. 0 for any other stack.
std::uint32_t callsIn(const Dictionary& dictionary, StackId stack);

}  // namespace hotframe
