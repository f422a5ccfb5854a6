#include "daemon/store/kept_requests.h"

namespace hotframe {

KeptRequests::KeptRequests(const SQLite::Database& hour)
    : rivals_(hour,
              "SELECT rowid, wall_ns, draw FROM requests "
              "WHERE rivals = ? AND end_second >= ? AND end_second < ?"),
      remove_(hour, "DELETE FROM requests WHERE rowid = ?"),
      insert_(hour, "INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?)") {}

bool KeptRequests::makeRoomFor(const Request& request, ContextId rivals) {
  struct Rival {
    std::int64_t row = 0;
    std::int64_t wall = 0;
    std::int64_t draw = 0;
  };
  const Rival newcomer{INT64_MAX, request.wall.count(), request.draw};
  const Second window = request.end() - request.end().time_since_epoch() % kRequestWindow;
  std::vector all{newcomer};
  for (rivals_.with(indexOf(rivals), window, window + kRequestWindow); rivals_.executeStep();) {
    all.push_back({rivals_.number(0), rivals_.number(1), rivals_.number(2)});
  }
  const auto stays = [&](const Rival& one) {
    std::size_t slower = 0;
    std::size_t luckier = 0;
    for (const auto& other : all) {
      slower += std::pair(-other.wall, other.row) < std::pair(-one.wall, one.row) ? 1 : 0;
      luckier += std::pair(other.draw, other.row) < std::pair(one.draw, one.row) ? 1 : 0;
    }
    return slower < kSlowestRequests || luckier < kRandomRequests;
  };
  for (auto rival = all.begin() + 1; rival != all.end(); ++rival) {
    if (!stays(*rival)) {
      remove_.with(rival->row).exec();
    }
  }
  return stays(newcomer);
}

void KeptRequests::insert(const Request& request, ContextId rivals, const std::string& user,
                          const std::string& blob) {
  insert_
      .with(request.id, indexOf(request.context), indexOf(rivals), request.end(), request.wall,
            request.draw, blob, user)
      .exec();
}

}  // namespace hotframe
