// A reason to close one agent's connection.
#pragma once

#include <stdexcept>
#include <string>

#include "daemon/os/counters.h"

namespace hotframe {

struct ProtocolError : std::runtime_error {
  explicit ProtocolError(const std::string& problem, Counter countedAs = &Counters::malformed)
      : std::runtime_error(problem), counter(countedAs) {}

  Counter counter;
};

}  // namespace hotframe
