#include "daemon/store/hours/hour_folder.h"

#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "daemon/store/codec/segment.h"

namespace hotframe {
namespace {

constexpr const char* kHourFileName = "%Y-%m-%dT%HZ.db";

std::optional<Second> hourNamed(const std::string& name) {
  std::tm parts{};
  const char* rest = ::strptime(name.c_str(), kHourFileName, &parts);
  return rest != nullptr && *rest == '\0'
             ? std::optional(Second(std::chrono::seconds(::timegm(&parts))))
             : std::nullopt;
}

// None for a file that was created and no more.
std::optional<HourOverview> overviewOf(const SQLite::Database& database, Second hour) {
  if (scalar(database, "SELECT count(*) FROM sqlite_schema") == 0) {
    return std::nullopt;
  }
  auto overview = HourReader(database).overview();
  requireSound(overview.state.start == hour, "it is of another hour than its name says");
  return overview;
}

}  // namespace

std::uint64_t HourFolder::Contents::bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [hour, overview] : hours) {
    bytes += overview.bytes;
  }
  for (const auto& file : setAside) {
    bytes += file.bytes;
  }
  return bytes;
}

std::int64_t HourFolder::Contents::lastPosition() const {
  std::int64_t last = 0;
  for (const auto& [hour, overview] : hours) {
    last = std::max(last, overview.state.position);
  }
  return last;
}

HourFolder::HourFolder(const std::filesystem::path& store)
    : store_(store), folder_(store / "hours") {
  std::filesystem::create_directory(folder_);
  std::set<Second> hours;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (const auto hour = hourNamed(entry.path().filename())) {
      hours.insert(*hour);
    }
  }
  auto contents = std::make_shared<Contents>();
  contents_ = contents;
  std::vector<Second> unreadable;
  for (const auto hour : hours) {
    try {
      if (const auto overview = overviewOf(snapshotOf(hour), hour)) {
        contents->hours[hour] = *overview;
      } else {
        removeDatabase(pathOf(hour));
      }
    } catch (const std::exception& error) {
      if (!meansDamage(error)) {
        throw;
      }
      unreadable.push_back(hour);
    }
  }
  for (const auto hour : unreadable) {
    examine(hour);
  }
}

std::filesystem::path HourFolder::pathOf(Second hour) const {
  const std::time_t time = hour.time_since_epoch().count();
  std::tm parts{};
  std::array<char, 32> name{};
  std::strftime(name.data(), name.size(), kHourFileName, ::gmtime_r(&time, &parts));
  return folder_ / name.data();
}

SQLite::Database HourFolder::snapshotOf(Second hour) const {
  return openSnapshot(pathOf(hour), kHourVersion);
}

std::shared_ptr<const HourFolder::Contents> HourFolder::contents() const {
  const std::lock_guard guard(mutex_);
  return contents_;
}

std::uint64_t HourFolder::damagedFiles() const {
  const std::lock_guard guard(mutex_);
  return damagedFiles_;
}

void HourFolder::change(const std::function<void(Contents&)>& edit) {
  auto changed = std::make_shared<Contents>(*contents());
  edit(*changed);
  const std::lock_guard guard(mutex_);
  contents_ = std::move(changed);
}

void HourFolder::update(const HourOverview& overview) {
  change([&](Contents& contents) { contents.hours[overview.state.start] = overview; });
}

void HourFolder::drop(Second hour) {
  removeDatabase(pathOf(hour));
  change([&](Contents& contents) { contents.hours.erase(hour); });
}

void HourFolder::drop(const SetAsideFile& file) {
  std::filesystem::remove(file.path);
  findSetAside();
}

void HourFolder::examine(Second hour) {
  if (!std::filesystem::exists(pathOf(hour))) {
    change([&](Contents& contents) { contents.hours.erase(hour); });
    return;
  }
  try {
    auto database = snapshotOf(hour);
    const auto verdict = database.execAndGet("PRAGMA integrity_check(1)").getString();
    requireSound(verdict == "ok", verdict.c_str());
    if (overviewOf(database, hour)) {
      Dictionary names;
      HourReader(database).addContexts(names);
      HourReader(database).addCodeNames(names);
    }
  } catch (const std::exception& error) {
    if (!meansDamage(error)) {
      throw;
    }
    setAside(pathOf(hour), error.what());
    findSetAside();
    change([&](Contents& contents) { contents.hours.erase(hour); });
    const std::lock_guard guard(mutex_);
    ++damagedFiles_;
  }
}

void HourFolder::findSetAside() {
  std::vector<SetAsideFile> files;
  for (const auto& folder : {store_, folder_}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const auto& path = entry.path();
      struct stat status {};
      if (path.extension() == kSetAsideSuffix && ::stat(path.c_str(), &status) == 0) {
        const auto written = hourOf(Second(std::chrono::seconds(status.st_mtime)));
        files.push_back({path, hourNamed(path.stem()).value_or(written),
                         static_cast<std::uint64_t>(status.st_size)});
      }
    }
  }
  std::sort(files.begin(), files.end(),
            [](const auto& a, const auto& b) { return a.hour < b.hour; });
  change([&](Contents& contents) { contents.setAside = files; });
}

void HourFolder::suspect(Second hour) const {
  const std::lock_guard guard(mutex_);
  suspects_.insert(hour);
}

std::set<Second> HourFolder::takeSuspects() {
  const std::lock_guard guard(mutex_);
  return std::exchange(suspects_, {});
}

}  // namespace hotframe
