// The end of a range of time, as people type it.
#pragma once

#include <chrono>
#include <string>

namespace hotframe {

// As parseTime. But at 14:10, the "14:30" of a range that began at 14:00 is today's, and not the
// last one before `now`.
std::chrono::sys_seconds parseEnd(const std::string& text, std::chrono::sys_seconds start,
                                  std::chrono::sys_seconds now);

}  // namespace hotframe
