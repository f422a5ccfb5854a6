// Something that the daemon depends on is down or behind, so it is worth asking again: HTTP status
// 503.
#pragma once

#include <stdexcept>

namespace hotframe {

struct UnavailableError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace hotframe
