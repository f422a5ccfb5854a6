#include "daemon/ingest/speed/speed_meter.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "daemon/ingest/speed/fixed_work.h"
#include "daemon/profile/tally.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

struct Placement {
  bool running;
  int core;
};

std::optional<Placement> placementOf(std::uint32_t pid) {
  std::string stat;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), stat, '\0');
  // The program's name ends at the last ")". The state is field 3 of proc(5), and the core is 39.
  const auto name = stat.rfind(')');
  auto space = name;
  for (int field = 3; field <= 39 && space != std::string::npos; ++field) {
    space = stat.find(' ', space + 1);
  }
  if (space == std::string::npos) {
    return std::nullopt;
  }
  return Placement{stat[name + 2] == 'R', std::atoi(stat.c_str() + space)};
}

// Moves the calling thread to a core, if that is among those that it was started with.
class CoreChoice {
 public:
  CoreChoice() { ::sched_getaffinity(0, sizeof allowed_, &allowed_); }

  void moveTo(std::optional<int> core) {
    cpu_set_t wanted = allowed_;
    if (core && CPU_ISSET(*core, &allowed_)) {
      CPU_ZERO(&wanted);
      CPU_SET(*core, &wanted);
    }
    if (std::exchange(core_, core) != core) {
      ::sched_setaffinity(0, sizeof wanted, &wanted);
    }
  }

 private:
  cpu_set_t allowed_{};
  std::optional<int> core_;
};

}  // namespace

void SpeedLog::add(Second time, double speed) {
  constexpr std::size_t kKeptSeconds = 600;
  // The clock may have been set back.
  while (!seconds_.empty() && seconds_.back().time > time) {
    seconds_.pop_back();
  }
  if (seconds_.empty() || seconds_.back().time != time) {
    seconds_.push_back({time});
  }
  if (seconds_.size() > kKeptSeconds) {
    seconds_.pop_front();
  }
  auto& readings = seconds_.back();
  ++readings.count;
  readings.sum += speed;
  // A slow change of speed is what the readings are to follow, so only their steps tell the error.
  constexpr double kUnknownStep = 0.2;
  const double step = last_ > 0 ? speed - last_ : kUnknownStep * speed;
  readings.squares += step * step;
  last_ = speed;
}

// A second that has hardly begun, or in which the thread got no core, borrows from its neighbours.
SpeedLog::Readings SpeedLog::readingsAround(Second time) const {
  constexpr double kFewestReadings = 3;
  constexpr std::chrono::seconds kFurthest{2};
  Readings all{time};
  for (std::chrono::seconds reach{}; reach <= kFurthest && all.count < kFewestReadings; ++reach) {
    all = {time};
    auto at = std::lower_bound(seconds_.begin(), seconds_.end(), time - reach,
                               [](const Readings& a, Second b) { return a.time < b; });
    for (; at != seconds_.end() && at->time <= time + reach; ++at) {
      all.count += at->count;
      all.sum += at->sum;
      all.squares += at->squares;
    }
  }
  return all;
}

std::vector<Speed> SpeedLog::speedsOf(const std::vector<Sample>& samples) const {
  Tally computed;
  for (const auto& sample : samples) {
    if (sample.state == ThreadState::kCpu && sample.weight > Amount{}) {
      computed.add(Speed{sample.time, sample.context, sample.weight});
    }
  }
  std::vector<Speed> speeds;
  for (auto speed : computed.take().speeds) {
    const auto [time, count, sum, squares] = readingsAround(speed.time);
    if (sum > 0) {
      speed.work = scaled(speed.cpu, sum / count);
      speed.error = scaled(speed.cpu, std::sqrt(squares / 2) / count);
      speeds.push_back(speed);
    }
  }
  return speeds;
}

SpeedMeter::SpeedMeter(Duration interval) : thread_([this, interval] { run(interval); }) {}

SpeedMeter::~SpeedMeter() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stopped_.notify_one();
  thread_.join();
}

void SpeedMeter::follow(std::uint32_t pid) {
  const std::lock_guard lock(mutex_);
  pids_.push_front(pid);
}

void SpeedMeter::forget(std::uint32_t pid) {
  const std::lock_guard lock(mutex_);
  if (const auto at = std::find(pids_.begin(), pids_.end(), pid); at != pids_.end()) {
    pids_.erase(at);
  }
}

std::vector<Speed> SpeedMeter::speedsOf(const std::vector<Sample>& samples) const {
  std::unique_lock lock(mutex_);
  const auto log = log_;
  lock.unlock();
  return log.speedsOf(samples);
}

std::optional<int> SpeedMeter::chooseCore() {
  constexpr std::size_t kMostLooks = 4;
  std::optional<int> core;
  for (std::size_t looks = 0; looks < kMostLooks; ++looks) {
    std::unique_lock lock(mutex_);
    if (looks >= pids_.size()) {
      break;
    }
    const auto pid = pids_.front();
    pids_.push_back(pid);
    pids_.pop_front();
    lock.unlock();
    const auto placement = placementOf(pid);
    if (placement && placement->running) {
      return placement->core;
    }
    if (placement && !core) {
      core = placement->core;
    }
  }
  return core;
}

void SpeedMeter::run(Duration interval) {
  CoreChoice choice;
  for (bool stops = false; !stops;) {
    try {
      choice.moveTo(chooseCore());
      const double speed = timeFixedWork();
      const std::lock_guard lock(mutex_);
      log_.add(currentSecond(), speed);
    } catch (const std::bad_alloc&) {
      // The reading is left out. A comparison says so if too many are.
    }
    std::unique_lock lock(mutex_);
    stops = stopped_.wait_for(lock, interval, [this] { return stopping_; });
  }
}

}  // namespace hotframe
