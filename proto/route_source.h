// Who chose a route, with the numbers of RouteSource in agent.proto.
#pragma once

#include <cstdint>

namespace hotframe::route {

enum class Source : std::uint8_t { kPath = 1, kPattern = 2, kProgram = 3 };

}  // namespace hotframe::route
