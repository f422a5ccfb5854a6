#include "daemon/store/sqlite/recent_requests.h"

#include <fmt/core.h>

#include "daemon/os/log.h"
#include "daemon/store/codec/id_prints.h"
#include "daemon/store/codec/segment.h"

namespace hotframe {
namespace {

constexpr int kRecentVersion = 1;
// Each id has a line break before and after it. They come before the segment, so that a search
// reads only them.
constexpr const char* kRecentTables = R"(
  CREATE TABLE segments (second INTEGER NOT NULL, ids BLOB NOT NULL, segment BLOB NOT NULL);
  CREATE TABLE prints (second INTEGER NOT NULL, prints BLOB NOT NULL);
)";

}  // namespace

void RecentRequests::add(const Profile& profile, std::string segment) {
  const auto& requests = profile.records.requests;
  Added added{Second{}, "\n", printsOf(requests), std::move(segment)};
  for (const auto& request : requests) {
    added.last = std::max(added.last, request.end());
    added.ids.append(request.id).append("\n");
    if (!request.traceId.empty()) {
      added.ids.append(request.traceId).append("\n");
    }
  }
  added_.push_back(std::move(added));
}

void RecentRequests::save(Second now, const Retention& retention) {
  const auto added = std::exchange(added_, {});
  if (isDamaged_.exchange(false)) {
    logWarning("the store's file of recent requests is damaged, and is begun anew");
    writer_.reset();
    removeDatabase(path_);
    bytes_ = 0;
  }
  if (added.empty() && !writer_ && !std::filesystem::exists(path_)) {
    return;
  }
  try {
    if (!writer_) {
      open();
    }
    write(added, now, retention);
  } catch (const std::exception& error) {
    writer_.reset();
    isDamaged_ = meansDamage(error);
    throw std::runtime_error("cannot write " + path_.string() + ": " + error.what());
  }
}

void RecentRequests::open() {
  writer_ = openForWriting(path_, {kRecentTables});
  // A loss of power may take its last seconds.
  writer_->exec("PRAGMA synchronous = NORMAL");
  for (Queue* queue : {&segments_, &prints_}) {
    const auto sum = fmt::format("SELECT total({}) FROM {}", queue->rowBytes, queue->table);
    queue->bytes = scalar(*writer_, sum.c_str());
  }
}

void RecentRequests::write(const std::vector<Added>& added, Second now,
                           const Retention& retention) {
  const auto horizon = [&](Duration age) { return secondOf(now - std::min(age, retention.age)); };
  WriteTransaction transaction(*writer_);
  const auto insert = [&](Queue& queue, const char* places, const auto&... values) {
    Sql row(
        *writer_,
        fmt::format("INSERT INTO {} VALUES ({}) RETURNING {}", queue.table, places, queue.rowBytes),
        values...);
    while (row.executeStep()) {
      queue.bytes += row.number(0);
    }
  };
  for (const auto& [last, ids, prints, segment] : added) {
    if (last >= horizon(retention.seconds)) {
      insert(segments_, "?, ?, ?", std::min(last, now), ids, segment);
    }
    if (last >= horizon(retention.minutes)) {
      insert(prints_, "?, ?", std::min(last, now), prints);
    }
  }
  trim(segments_, horizon(retention.seconds), retention.bytes / kSizePerSegments);
  trim(prints_, horizon(retention.minutes), retention.bytes / kSizePerPrints);
  transaction.commit();
  bytes_ = usedBytes(*writer_);
}

void RecentRequests::trim(Queue& queue, Second horizon, std::uint64_t room) {
  std::int64_t last = 0;
  for (Sql row(*writer_, fmt::format("SELECT rowid, second, {} FROM {} ORDER BY rowid",
                                     queue.rowBytes, queue.table));
       row.executeStep() && (row.second(1) < horizon || queue.bytes > room);) {
    last = row.number(0);
    queue.bytes -= row.number(2);
  }
  Sql(*writer_, fmt::format("DELETE FROM {} WHERE rowid <= ?", queue.table), last).exec();
}

bool RecentRequests::read(const std::function<void(const SQLite::Database&)>& use) const {
  try {
    if (std::filesystem::exists(path_)) {
      const auto database = openSnapshot(path_, kRecentVersion);
      // It may be just being made.
      if (scalar(database, "PRAGMA user_version") != 0) {
        use(database);
      }
    }
    return true;
  } catch (const SQLite::Exception& error) {
    isDamaged_ = isDamaged_ || meansDamage(error);
    return false;
  }
}

void RecentRequests::find(const RequestSearch& search, RequestScan& scan,
                          const std::function<void()>& checkWanted) const {
  // Only a short prefix, or an id that a client repeats, is in more.
  constexpr int kMostSegments = 64;
  const bool isRead = read([&](const SQLite::Database& database) {
    Sql row(database,
            "SELECT segment FROM segments WHERE instr(ids, ?) ORDER BY rowid DESC LIMIT ?",
            "\n" + *search.id + (search.idIsPrefix ? "" : "\n"), search.draw ? -1 : kMostSegments);
    while (row.executeStep()) {
      checkWanted();
      try {
        scan.add(decodeSegment(row.bytes(0)).profile);
      } catch (const DamagedError&) {
        scan.markPartial();
      }
    }
  });
  if (!isRead) {
    scan.markPartial();
  }
}

std::optional<Second> RecentRequests::whenSeen(const std::string& id) const {
  std::optional<Second> seen;
  read([&](const SQLite::Database& database) {
    Sql row(database, "SELECT second FROM prints WHERE instr(prints, ?) ORDER BY rowid DESC",
            printOf(id));
    seen = row.executeStep() ? std::optional(row.second(0)) : std::nullopt;
  });
  return seen;
}

}  // namespace hotframe
