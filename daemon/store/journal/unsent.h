// Tells which user a queued segment belongs to, and what is reported as lost when a full queue
// drops it.
#pragma once

#include <map>

#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"

namespace hotframe {

// By the uid label. What is under "" is nobody's.
using UserShares = std::map<std::string, std::uint64_t>;

// Divides the size of the profile's segment by the records and names that each user brought.
UserShares sharesOf(const Profile& profile, std::uint64_t bytes);

// The profile with one user's time and requests as losses, and without that user's names.
Profile withoutUser(Profile profile, const std::string& user);

// The time and the requests of segments that will not be sent, by service, host and hour.
class UnsentLosses {
 public:
  void add(const Profile& profile);
  Profile take();

 private:
  Interner names_;
  Tally tally_;
};

}  // namespace hotframe
