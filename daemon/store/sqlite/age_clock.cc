#include "daemon/store/sqlite/age_clock.h"

#include <fmt/core.h>

#include <ctime>
#include <fstream>
#include <sstream>

#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

// Both clocks are read in whole seconds.
constexpr std::int64_t kClockSlack = 2;
constexpr std::size_t kMaxClockSettings = 1000;
constexpr const char* kUnknownBoot = "unknown";

bool isPlausibleSeconds(std::int64_t seconds) {
  constexpr std::int64_t kMost = Duration::max() / std::chrono::seconds(1);
  return -kMost < seconds && seconds < kMost;
}

}  // namespace

AgeClock::Reading AgeClock::readNow() {
  static const auto kBoot = [] {
    std::string id = kUnknownBoot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
    return id;
  }();
  timespec time{};
  ::clock_gettime(CLOCK_BOOTTIME, &time);
  return {currentSecond(), kBoot, std::chrono::seconds(time.tv_sec)};
}

AgeClock::AgeClock(const std::string& text, Second newest) {
  std::istringstream words(text);
  std::int64_t sinceBoot = 0;
  std::size_t count = 0;
  words >> last_.boot >> sinceBoot >> passed_ >> count;
  bool sound = count > 0 && isPlausibleSeconds(sinceBoot) && isPlausibleSeconds(passed_);
  for (Setting each; settings_.size() < count && words >> each.offset >> each.until;) {
    sound = sound && isPlausibleSeconds(each.offset) && isPlausibleSeconds(each.until);
    settings_.push_back(each);
  }
  last_.sinceBoot = std::chrono::seconds(sinceBoot);
  if (!sound || !words) {
    last_ = {};
    passed_ = 0;
    settings_.clear();
    if (newest > Second{}) {
      settings_.push_back({newest.time_since_epoch().count(), 0});
    }
  }
  if (last_.boot == kUnknownBoot) {
    last_.boot.clear();
  }
}

std::string AgeClock::text() const {
  auto text =
      fmt::format("{} {} {} {}\n", last_.boot, last_.sinceBoot.count(), passed_, settings_.size());
  for (const auto& [offset, until] : settings_) {
    text += fmt::format("{} {}\n", offset, until);
  }
  return text;
}

std::chrono::seconds AgeClock::note(const Reading& reading) {
  if (reading.boot == last_.boot && reading.sinceBoot > last_.sinceBoot) {
    passed_ += (reading.sinceBoot - last_.sinceBoot).count();
  }
  last_ = reading;
  const auto offset = reading.timeOfDay.time_since_epoch().count() - passed_;
  const auto jump = settings_.empty() ? 0 : offset - settings_.back().offset;
  while (!settings_.empty() && settings_.back().offset > offset + kClockSlack) {
    settings_.pop_back();
  }
  if (settings_.empty() || settings_.back().offset < offset - kClockSlack) {
    settings_.push_back({offset});
  }
  settings_.back().until = passed_;
  if (settings_.size() > kMaxClockSettings) {
    settings_.pop_front();
  }
  return std::chrono::seconds(std::abs(jump) > kClockSlack ? jump : 0);
}

std::chrono::seconds AgeClock::doubt(Duration age) const {
  // Ages are at most this too, so that their sum stays a Duration.
  constexpr std::chrono::seconds kMost = std::chrono::years(100);
  const auto since = passed_ - std::chrono::ceil<std::chrono::seconds>(age).count();
  for (const auto& [offset, until] : settings_) {
    if (until >= since) {
      return std::min(std::chrono::seconds(settings_.back().offset - offset), kMost);
    }
  }
  return {};
}

}  // namespace hotframe
