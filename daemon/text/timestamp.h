// Times of day, as people type and read them, in the local time zone or in the page's.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace hotframe {

// "now", "15m" or "15m ago", "today", "yesterday", "14:30", "yesterday 14:30", ISO 8601 with or
// without a zone, or Unix seconds. A bare time of day is the last one before `now`.
// Throws UsageError.
std::chrono::sys_seconds parseTime(std::string_view text, std::chrono::sys_seconds now);

// "2026-03-01 14:30:00", which parseTime reads back. For the page it ends in its zone.
std::string formatTime(std::chrono::sys_seconds time);
std::string formatUnixTime(double seconds);

inline double toUnixTime(std::chrono::sys_time<std::chrono::nanoseconds> time) {
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

inline std::chrono::sys_seconds currentSecond() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

}  // namespace hotframe
