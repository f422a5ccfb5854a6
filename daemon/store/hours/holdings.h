// Tracks how much of a store each user has, to decide whose data a full store deletes first. Only
// one thread may use it at a time.
#pragma once

#include "daemon/store/hours/hour_folder.h"

namespace hotframe {

struct Eviction {
  std::string user;
  Second hour;
};

class Holdings {
 public:
  explicit Holdings(const HourFolder& folder) : folder_(folder) {}

  // Call it when an hour changes or goes.
  void forget(Second hour) { hours_.erase(hour); }

  // The oldest hour of a user who went over its quota, or else of the one who has most. None if
  // simply the oldest data is to go, as when that is all this user's, or the fleet has most.
  std::optional<Eviction> nextEviction();

 private:
  const std::vector<Holding>& of(Second hour);
  // Whether the hour has data that is neither the user's nor nobody's.
  bool isShared(Second hour, const std::string& user);

  const HourFolder& folder_;
  std::map<Second, std::vector<Holding>> hours_;
};

}  // namespace hotframe
