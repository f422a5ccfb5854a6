// An hour's table of kept requests. Requests of one route, host, user and outcome within ten
// minutes are rivals. Of those it keeps the slowest, and the ones with the lowest random draws.
#pragma once

#include "daemon/profile/profile.h"
#include "daemon/store/sqlite/database.h"

namespace hotframe {

class KeptRequests {
 public:
  explicit KeptRequests(const SQLite::Database& hour);

  // Whether the request is to be kept. If so, it removes those that this displaces.
  bool makeRoomFor(const Request& request, ContextId rivals);
  void insert(const Request& request, ContextId rivals, const std::string& user,
              const std::string& blob);

 private:
  Sql rivals_;
  Sql remove_;
  Sql insert_;
};

// Once for an hour that is over. Its requests share most of their frames, so with a dictionary they
// take less than half the room.
void compressRequestsTogether(const SQLite::Database& hour);

}  // namespace hotframe
