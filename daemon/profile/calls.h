// How statements and outbound calls are stored. A call is a marker such as "[sql] SELECT ?", whose
// file is its server or database. It stands on the built-in function that made it, and that on the
// application's own frame.
#pragma once

#include "daemon/profile/profile.h"
#include "proto/call_kind.h"

namespace hotframe {

std::string_view nameOf(CallKind kind);
// None unless it is a call's marker.
std::optional<CallKind> callKindOf(const Function& function);
// An error's marker stands on the frame where it arose, and its file is its kind.
bool isError(const Function& function);
// Of a call or an error, without its prefix.
std::string_view callNameOf(const Function& marker);

// The exact time in calls of that kind. Its samples' ticks are the number of calls.
Measure callTimeMeasure(CallKind kind);
Measure failedCallsMeasure();
// The time in calls that one request made more than once. The marker's line says how often, the
// ticks are requests. Its frames are the one with the loop, the caller and the marker, of which the
// first or the first two may be missing.
Measure repeatedCallsMeasure();
// Exact, where the measure "errors" has whole stacks and is an estimate.
Measure countedErrorsMeasure();
Measure uncaughtErrorsMeasure();

// Beside its samples, a request's steps have its runs of equal calls, and its sums of equal errors.
// Their marker's line says how many they were. 0 for any other stack.
std::uint32_t callsIn(const Dictionary& dictionary, StackId stack);

}  // namespace hotframe
