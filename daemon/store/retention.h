// How long a store keeps data, how much of it, and how finely.
#pragma once

#include "daemon/profile/units.h"

namespace hotframe {

struct Retention {
  Duration age = std::chrono::days(14);
  std::uint64_t bytes = 5'000'000'000;
  // How long data keeps its seconds, and then its minutes.
  Duration seconds = std::chrono::minutes(15);
  Duration minutes = std::chrono::days(2);
};

}  // namespace hotframe
