#include "daemon/store/hours/kept_requests.h"

#include "daemon/store/codec/compression.h"

namespace hotframe {

KeptRequests::KeptRequests(const SQLite::Database& hour)
    : rivals_(hour,
              "SELECT rowid, wall_ns, draw FROM requests "
              "WHERE rivals = ? AND end_second >= ? AND end_second < ? ORDER BY rowid"),
      remove_(hour, "DELETE FROM requests WHERE rowid = ?"),
      insert_(hour, "INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)") {}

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
            request.draw, blob, user,
            request.traceId.empty() ? std::nullopt : std::optional(request.traceId))
      .exec();
}

void compressRequestsTogether(const SQLite::Database& hour) {
  // Less would save a page or two. More would hold compaction up, in a file too large to be packed.
  constexpr std::int64_t kLeastBytes = 50'000;
  constexpr std::size_t kMostBytes = 32'000'000;
  if (const auto bytes = scalar(hour, "SELECT total(length(request)) FROM requests");
      bytes < kLeastBytes || bytes > std::int64_t{kMostBytes} ||
      scalar(hour, "SELECT 1 FROM request_dictionary") != 0) {
    return;
  }
  std::vector<std::int64_t> rows;
  std::vector<std::string> requests;
  std::size_t room = kMostBytes;
  for (Sql row(hour, "SELECT rowid, request FROM requests"); row.executeStep();) {
    if (auto request = decompress(row.bytes(1), room)) {
      room -= request->size();
      rows.push_back(row.number(0));
      requests.push_back(std::move(*request));
    }
  }
  const auto dictionary = compressAlike(requests);
  Sql(hour, "INSERT INTO request_dictionary VALUES (?)", compress(dictionary)).exec();
  Sql update(hour, "UPDATE requests SET request = ? WHERE rowid = ?");
  for (std::size_t i = 0; !dictionary.empty() && i < rows.size(); ++i) {
    update.with(requests[i], rows[i]).exec();
  }
}

}  // namespace hotframe
