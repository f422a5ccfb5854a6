// Stands in for Apple's header, and prints each signpost as a line. As there, names and formats
// must be literals.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

using os_log_t = const char*;
using os_signpost_id_t = std::uint64_t;

#define OS_LOG_CATEGORY_POINTS_OF_INTEREST "PointsOfInterest"

inline os_log_t os_log_create(const char* /*subsystem*/, const char* category) { return category; }
inline void os_release(os_log_t /*log*/) {}
inline os_signpost_id_t os_signpost_id_generate(os_log_t /*log*/) { return 7; }

template <typename... Values>
void printSignpost(os_log_t log, os_signpost_id_t id, std::string format, Values... values) {
  const std::string privacy = "{public}";
  if (const std::size_t at = format.find(privacy); at != format.npos) {
    format.erase(at, privacy.size());
  }
  std::fprintf(stderr, ("%s %d " + format + "\n").c_str(), log, static_cast<int>(id), values...);
}

#define os_signpost_interval_begin(log, id, name) printSignpost(log, id, "begin " name)
#define os_signpost_interval_end(log, id, name) printSignpost(log, id, "end " name)
#define os_signpost_event_emit(log, id, name, format, ...) \
  printSignpost(log, id, name " " format, __VA_ARGS__)
