// The file in which every recent request can be found by its id. It has the segments of the last
// minutes as they were sealed, each with a list of its ids, and for longer the prints of those ids.
// Nothing else depends on it, so a damaged one is simply begun anew.
#pragma once

#include <atomic>

#include "daemon/store/retention.h"
#include "daemon/store/scan/request_scan.h"
#include "daemon/store/sqlite/database.h"

namespace hotframe {

class RecentRequests {
 public:
  // What each of its two parts may take of the store's size.
  static constexpr std::uint64_t kSizePerSegments = 8;
  static constexpr std::uint64_t kSizePerPrints = 32;

  explicit RecentRequests(std::filesystem::path path) : path_(std::move(path)) {}

  // One thread at a time. What is added waits in memory for `save`, which also drops what is too
  // old or has no room.
  void add(const Profile& profile, std::string segment, const std::string& ownHost);
  void save(Second now, const Retention& retention);

  // Any thread.
  std::uint64_t bytes() const { return bytes_; }
  void find(const RequestSearch& search, RequestScan& scan,
            const std::function<void()>& checkWanted) const;
  std::optional<Second> whenSeen(const std::string& id) const;

 private:
  struct Added {
    std::string owner;
    std::size_t requests = 0;
    Second last;
    std::string ids;
    std::string prints;
    std::string segment;
  };
  // Where it lacks room, the owner who has most loses their oldest row. An owner is a user of this
  // host, or another host.
  struct Queue {
    const char* table;
    const char* rowBytes;                        // in SQL
    std::map<std::string, std::uint64_t> bytes;  // by owner
  };

  void addOwned(std::string owner, const std::vector<Request>& requests, std::string segment);
  void open();
  void write(const std::vector<Added>& added, Second now, const Retention& retention);
  // Returns how many requests it dropped before their time.
  std::uint64_t trim(Queue& queue, Second horizon, std::uint64_t room);
  // False if the file cannot be read.
  bool read(const std::function<void(const SQLite::Database&)>& use) const;

  std::filesystem::path path_;
  std::vector<Added> added_;
  std::optional<SQLite::Database> writer_;
  Queue segments_{"segments", "20 + length(ids) + length(segment)"};
  Queue prints_{"prints", "20 + length(prints)"};
  std::atomic<std::uint64_t> bytes_ = 0;
  mutable std::atomic<bool> isDamaged_ = false;
};

}  // namespace hotframe
