// The marks that a thread's events have put on its current request so far.
#pragma once

#include <string>

#include "proto/ring.h"

namespace hotframe::agent {

struct RequestMarks {
  std::string id{};
  std::string traceId{};
  std::string spanId{};
  ring::SpanMarks flags{};

  // From a kMarks, which has all but the id.
  void set(const ring::Event& event) {
    flags = ring::fromBytes<ring::SpanMarks>(event.parts[0]);
    traceId = event.parts[1];
    spanId = event.parts[2];
  }
};

}  // namespace hotframe::agent
