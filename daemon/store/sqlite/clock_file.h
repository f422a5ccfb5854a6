// A store's AgeClock, kept in a file so that a restart forgets nothing. Any thread may call it.
#pragma once

#include <filesystem>
#include <mutex>

#include "daemon/store/retention.h"
#include "daemon/store/sqlite/age_clock.h"

namespace hotframe {

class ClockFile {
 public:
  ClockFile(std::filesystem::path path, Second newest);

  // The time of day, and the retention with each age as much longer as that time is in doubt.
  std::pair<Second, Retention> read(Retention retention);
  Duration doubt(Duration age);
  // If there is something new in it, or it is `last` time. One thread at a time.
  void save(bool last = false);

 private:
  Second look();

  std::filesystem::path path_;
  std::mutex mutex_;
  AgeClock clock_;
  std::chrono::steady_clock::time_point nextSave_;
};

}  // namespace hotframe
