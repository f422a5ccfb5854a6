// The journal's newest segments as profiles, so that compaction and queries need not decode them.
// Any thread may call it.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "daemon/profile/profile.h"

namespace hotframe {

// Where a segment is in the journal. Positions only grow.
using Position = std::int64_t;

// Roughly.
std::size_t memoryOf(const Profile& profile);

class FreshSegments {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{48} << 20;

  struct Entry {
    std::shared_ptr<const Profile> profile;
    std::size_t bytes = 0;
  };
  using Entries = std::map<Position, Entry>;

  // Unless there is no room.
  void add(Position position, std::shared_ptr<const Profile> profile);
  void forget(Position through);
  Entries entries() const;

 private:
  mutable std::mutex mutex_;
  Entries entries_;
  std::size_t bytes_ = 0;
};

}  // namespace hotframe
