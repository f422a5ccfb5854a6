// Tells how old data surely is. The time of day cannot: a clock that is a month ahead for a moment
// makes everything look expired. So this counts the time that it sees pass, and believes that the
// clock has jumped forward only once as much has passed as the age that is asked about. Time that
// it cannot have seen, before the machine's last boot, is such a jump too.
#pragma once

#include <deque>
#include <string>

#include "daemon/profile/units.h"

namespace hotframe {

class AgeClock {
 public:
  struct Reading {
    Second timeOfDay;
    std::string boot;
    std::chrono::seconds sinceBoot{};
  };
  static Reading readNow();

  // From `text()`. If that is missing or damaged, `newest` is the last time known to have come.
  AgeClock(const std::string& text, Second newest);
  std::string text() const;

  // Returns how far the time of day has jumped since the last reading, which is mostly not at all.
  std::chrono::seconds note(const Reading& reading);
  // Data must look older than `age` by this much before it surely is.
  std::chrono::seconds doubt(Duration age) const;

 private:
  // The time of day was `offset` ahead of the time passed, until that was `until`.
  struct Setting {
    std::int64_t offset = 0;
    std::int64_t until = 0;
  };

  Reading last_;
  std::int64_t passed_ = 0;
  // Oldest first, with rising offsets: a lower one that comes later says all that matters.
  std::deque<Setting> settings_;
};

}  // namespace hotframe
