#include "daemon/store/sqlite/recent_requests.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "daemon/os/counters.h"
#include "daemon/os/log.h"
#include "daemon/store/codec/id_prints.h"
#include "daemon/store/codec/segment.h"

namespace hotframe {
namespace {

constexpr int kRecentVersion = 1;
// Each id has a line break before and after it. They come before the segment, so that a search
// reads only them.
constexpr const char* kRecentTables = R"(
  CREATE TABLE segments (
    second INTEGER NOT NULL, owner BLOB NOT NULL, requests INTEGER NOT NULL, ids BLOB NOT NULL,
    segment BLOB NOT NULL);
  CREATE TABLE prints (
    second INTEGER NOT NULL, owner BLOB NOT NULL, requests INTEGER NOT NULL, prints BLOB NOT NULL);
  CREATE INDEX segments_by_owner ON segments (owner);
  CREATE INDEX prints_by_owner ON prints (owner);
)";

// `start` begins with a line break. It stops at two.
void addIdsThatBegin(const std::string& ids, const std::string& start,
                     std::set<std::string>& found) {
  for (auto at = ids.find(start); at != ids.npos && found.size() < 2;
       at = ids.find(start, at + 1)) {
    found.insert(ids.substr(at, ids.find('\n', at + start.size()) - at));
  }
}

}  // namespace

void RecentRequests::add(const Profile& profile, std::string segment, const std::string& ownHost) {
  const auto& contexts = profile.dictionary.contexts;
  const auto ownerOf = [&](const Context& context) {
    return context.host() == ownHost ? "\n" + std::string(context.uid())
                                     : std::string(context.host());
  };
  const auto first = ownerOf(contexts[profile.records.requests.front().context]);
  if (std::all_of(contexts.all().begin() + 1, contexts.all().end(),
                  [&](const Context& context) { return ownerOf(context) == first; })) {
    addOwned(first, profile.records.requests, std::move(segment));
    return;
  }
  std::map<std::string, Records> owned;
  for (const auto& request : profile.records.requests) {
    owned[ownerOf(contexts[request.context])].requests.push_back(request);
  }
  for (auto& [owner, records] : owned) {
    const auto part = extract(profile.dictionary, std::move(records));
    addOwned(owner, part.records.requests, encodeSegment("", 0, part));
  }
}

void RecentRequests::addOwned(std::string owner, const std::vector<Request>& requests,
                              std::string segment) {
  Added added{std::move(owner),   requests.size(),   Second{}, "\n",
              printsOf(requests), std::move(segment)};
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
    queue->bytes.clear();
    for (Sql row(*writer_, fmt::format("SELECT owner, total({}) FROM {} GROUP BY owner",
                                       queue->rowBytes, queue->table));
         row.executeStep();) {
      queue->bytes[row.bytes(0)] = row.number(1);
    }
  }
}

void RecentRequests::write(const std::vector<Added>& added, Second now,
                           const Retention& retention) {
  const auto horizon = [&](Duration age) { return secondOf(now - std::min(age, retention.age)); };
  WriteTransaction transaction(*writer_);
  const auto insert = [&](Queue& queue, const char* places, const auto&... values) {
    Sql row(*writer_,
            fmt::format("INSERT INTO {} VALUES ({}) RETURNING {}, owner", queue.table, places,
                        queue.rowBytes),
            values...);
    while (row.executeStep()) {
      queue.bytes[row.bytes(1)] += row.number(0);
    }
  };
  for (const auto& [owner, requests, last, ids, prints, segment] : added) {
    if (last >= horizon(retention.seconds)) {
      insert(segments_, "?, ?, ?, ?, ?", std::min(last, now), owner, requests, ids, segment);
    }
    if (last >= horizon(retention.minutes)) {
      insert(prints_, "?, ?, ?, ?", std::min(last, now), owner, requests, prints);
    }
  }
  const auto early =
      trim(segments_, horizon(retention.seconds), retention.bytes / kSizePerSegments);
  trim(prints_, horizon(retention.minutes), retention.bytes / kSizePerPrints);
  transaction.commit();
  count(&Counters::requestsNotHeld, early);
  bytes_ = usedBytes(*writer_);
}

std::uint64_t RecentRequests::trim(Queue& queue, Second horizon, std::uint64_t room) {
  const auto expired =
      fmt::format("SELECT rowid * (second < ?) FROM {} ORDER BY rowid LIMIT 1", queue.table);
  const auto owned =
      fmt::format("SELECT rowid FROM {} WHERE owner = ? ORDER BY rowid LIMIT 1", queue.table);
  Sql remove(*writer_, fmt::format("DELETE FROM {} WHERE rowid = ? RETURNING owner, requests, {}",
                                   queue.table, queue.rowBytes));
  const auto bytesOf = [](const auto& entry) { return entry.second; };
  std::uint64_t early = 0;
  for (auto& owners = queue.bytes; !owners.empty();) {
    std::uint64_t all = 0;
    for (const auto& [owner, bytes] : owners) {
      all += bytes;
    }
    auto row = scalar(*writer_, expired.c_str(), horizon);
    const bool isEarly = row == 0 && all > room;
    if (isEarly) {
      row = scalar(*writer_, owned.c_str(), std::ranges::max_element(owners, {}, bytesOf)->first);
    }
    if (row == 0) {
      break;
    }
    for (remove.with(row); remove.executeStep();) {
      early += isEarly ? remove.number(1) : 0;
      if ((owners[remove.bytes(0)] -= remove.number(2)) == 0) {
        owners.erase(remove.bytes(0));
      }
    }
  }
  return early;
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
  const bool isRead = read([&](const SQLite::Database& database) {
    const std::string text = "\n" + search.id.value_or("") + (search.idIsPrefix ? "" : "\n");
    // A prefix of two ids is of no use, however many more it has.
    std::set<std::string> ids;
    for (Sql row(database, "SELECT segment, ids FROM segments WHERE instr(ids, ?)", text);
         ids.size() < 2 && row.executeStep();) {
      checkWanted();
      if (search.idIsPrefix) {
        addIdsThatBegin(row.bytes(1), text, ids);
      }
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
