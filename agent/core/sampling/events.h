// What a sampled thread tells the collector. Each event has the parts named beside it.
#pragma once

#include <cstdint>

#include "agent/core/sampling/sample.h"

namespace hotframe::agent {

enum class EventType : std::uint16_t {
  kGrouping,         // the texts of the settings: service, labels, root, routes, route keys
  kScript,           // the real path of the request's script
  kBegin,            // SpanStart, method, URI, request id
  kRoute,            // the route that the application chose, for the whole span
  kLabels,           // all the application's labels, as a LabelSet packs them; their epoch
  kFunction,         // FunctionHead, name, class, file; it takes the next FunctionId
  kForgetFunctions,  // nothing; ids start again
  kSample,           // SampleHead, an array of Frame
  kRequestEnd,       // RequestOutcome
};

// A thread's busy time is a series of spans: web requests, jobs, and the stretches of a script
// that are neither. Only those that end with kRequestEnd count as requests.
struct SpanStart {
  std::uint64_t number;
  Instant time;
  std::uint32_t epoch;
  bool resumed = false;  // the rest of a request that is counted elsewhere, as after a fork
};

struct FunctionHead {
  FunctionKind kind;
  std::uint32_t firstLine;
};

struct SampleHead {
  Ticks ticks;
  std::string_view opcode;
};

}  // namespace hotframe::agent
