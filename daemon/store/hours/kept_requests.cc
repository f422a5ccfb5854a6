#include "daemon/store/hours/kept_requests.h"

namespace hotframe {

KeptRequests::KeptRequests(const SQLite::Database& hour)
    : rivals_(hour,
              "SELECT rowid, wall_ns, draw FROM requests "
              "WHERE rivals = ? AND end_second >= ? AND end_second < ? ORDER BY rowid"),
      remove_(hour, "DELETE FROM requests WHERE rowid = ?"),
      insert_(hour, "INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?)") {}

bool KeptRequests::makeRoomFor(const Request& request, ContextId rivals) {
  struct Rival {
    std::int64_t row = 0;
    std::int64_t wall = 0;
    std::int64_t draw = 0;
  };
  const Second window = request.end() - request.end().time_since_epoch() % kRequestWindow;
  std::vector<Rival> all;
  for (rivals_.with(indexOf(rivals), window, window + kRequestWindow); rivals_.executeStep();) {
    all.push_back({rivals_.number(0), rivals_.number(1), rivals_.number(2)});
  }
  all.push_back({0, request.wall.count(), request.draw});
  for (auto rival = all.begin(); rival + 1 != all.end(); ++rival) {
    if (isDisplaced(*rival, all)) {
      remove_.with(rival->row).exec();
    }
  }
  return !isDisplaced(all.back(), all);
}

void KeptRequests::insert(const Request& request, ContextId rivals, const std::string& user,
                          const std::string& blob) {
  insert_
      .with(request.id, indexOf(request.context), indexOf(rivals), request.end(), request.wall,
            request.draw, blob, user)
      .exec();
}

}  // namespace hotframe
