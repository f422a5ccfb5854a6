// What is stored in place of a service, a route or a label for which there is no room.
#pragma once

namespace hotframe {

inline constexpr const char* kOverflow = "[other]";

}  // namespace hotframe
