// Tells the least age that stored data can have. Retention cannot go by the wall clock, because a
// clock that is a month ahead for a moment would make everything look expired.
//
// So this class counts the time that it sees pass. It believes a forward jump of the clock only
// after the age in question has really passed. Time for which the machine was off counts as such a
// jump.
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
