#include "daemon/store/sqlite/clock_file.h"

#include <fmt/core.h>

#include "daemon/os/log.h"
#include "daemon/os/output_file.h"
#include "daemon/os/text_file.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

std::string textOrNothing(const std::filesystem::path& path) {
  try {
    return readTextFile(path);
  } catch (const std::runtime_error&) {
    return "";
  }
}

}  // namespace

ClockFile::ClockFile(std::filesystem::path path, Second newest)
    : path_(std::move(path)), clock_(textOrNothing(path_), newest) {}

Second ClockFile::look() {
  const auto reading = AgeClock::readNow();
  const auto jump = clock_.note(reading);
  if (jump.count() != 0) {
    nextSave_ = {};
  }
  if (jump >= std::chrono::hours(1)) {
    logWarning(fmt::format(
        "the clock is {} further on than the store has seen time pass: it is wrong, or the machine "
        "was off. Retention keeps the earlier data that much longer",
        formatSeconds(static_cast<double>(jump.count()))));
  }
  return reading.timeOfDay;
}

std::pair<Second, Retention> ClockFile::read(Retention retention) {
  const std::lock_guard guard(mutex_);
  const auto now = look();
  for (auto* age : {&retention.age, &retention.seconds, &retention.minutes}) {
    addTo(*age, clock_.doubt(*age));
  }
  return {now, retention};
}

Duration ClockFile::doubt(Duration age) {
  const std::lock_guard guard(mutex_);
  look();
  return clock_.doubt(age);
}

void ClockFile::save(bool last) {
  try {
    std::unique_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (now < nextSave_ && !last) {
      return;
    }
    look();
    nextSave_ = now + std::chrono::minutes(10);
    const auto text = clock_.text();
    lock.unlock();
    OutputFile file(path_);
    file.write(text);
    file.commit();
  } catch (const std::exception&) {
    // As on a full disk. With an older file the next start only keeps data for longer.
  }
}

}  // namespace hotframe
