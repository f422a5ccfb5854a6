// Measures how fast the machine computes, so that a comparison can tell a slower machine from
// slower code. It times a fixed piece of work on a thread of its own. Any thread may call it.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "daemon/profile/profile.h"

namespace hotframe {

// The readings of the last minutes, by the second.
class SpeedLog {
 public:
  void add(Second time, double speed);
  // One for each second and context that has CPU time, if there are readings of about that time.
  std::vector<Speed> speedsOf(const std::vector<Sample>& samples) const;

 private:
  struct Readings {
    Second time;
    double count = 0;
    double sum = 0;
    double squares = 0;  // of the steps from one reading to the next
  };

  Readings readingsAround(Second time) const;

  std::deque<Readings> seconds_;  // in order
  double last_ = 0;
};

class SpeedMeter {
 public:
  explicit SpeedMeter(Duration interval);
  ~SpeedMeter();

  // The cores of one virtual machine can differ by half, so it measures on those where these
  // processes run. Without any, or if it may not choose, it measures where it is.
  void follow(std::uint32_t pid);
  void forget(std::uint32_t pid);

  std::vector<Speed> speedsOf(const std::vector<Sample>& samples) const;

 private:
  void run(Duration interval);
  // The core of a followed process, and of a running one if it soon finds any.
  std::optional<int> chooseCore();

  mutable std::mutex mutex_;
  std::condition_variable stopped_;
  bool stopping_ = false;
  std::deque<std::uint32_t> pids_;  // the next to look at comes first
  SpeedLog log_;
  std::thread thread_;
};

}  // namespace hotframe
