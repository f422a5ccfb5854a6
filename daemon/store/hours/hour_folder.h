// Which hours a store has files for, and which files it has set aside. One thread changes it, and
// any may read it.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "daemon/store/hours/hour_file.h"

namespace hotframe {

struct SetAsideFile {
  std::filesystem::path path;
  // The hour that it is missing from.
  Second hour;
  std::uint64_t bytes = 0;
};

class HourFolder {
 public:
  struct Contents {
    std::map<Second, HourOverview> hours;
    std::vector<SetAsideFile> setAside;

    std::uint64_t bytes() const;
    std::int64_t lastPosition() const;
  };

  // Looks at every file. Refuses one from a newer release.
  explicit HourFolder(const std::filesystem::path& store);

  std::filesystem::path pathOf(Second hour) const;
  SQLite::Database snapshotOf(Second hour) const;
  std::shared_ptr<const Contents> contents() const;
  std::uint64_t damagedFiles() const;

  void update(const HourOverview& overview);
  void drop(Second hour);
  void drop(const SetAsideFile& file);
  // Checks the whole file, and sets it aside if it is damaged.
  void examine(Second hour);
  void findSetAside();

  // For any thread that has failed to read a file.
  void suspect(Second hour) const;
  std::set<Second> takeSuspects();

 private:
  void change(const std::function<void(Contents&)>& edit);

  std::filesystem::path store_;
  std::filesystem::path folder_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Contents> contents_ = std::make_shared<Contents>();
  std::uint64_t damagedFiles_ = 0;
  mutable std::set<Second> suspects_;
};

}  // namespace hotframe
