// Takes a file a few bytes at a time. It may wait for its reader, and throws to end the work.
#pragma once

#include <functional>
#include <string_view>

namespace hotframe {

using ByteSink = std::function<void(std::string_view)>;

// How much a writer gathers before it calls one.
inline constexpr std::size_t kSinkBytes = 64 << 10;

}  // namespace hotframe
