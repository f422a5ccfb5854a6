// Each shard is a whole store on one server, for the origins that hash to it. It needs neither the
// others nor ZooKeeper. It records its place among them, since a retry has to reach the same one.
#pragma once

#include <deque>

#include "daemon/clickhouse/server.h"

namespace hotframe::clickhouse {

class Shard {
 public:
  Shard(Location location, Login login, std::uint32_t index, std::uint32_t count)
      : server_(std::move(location), std::move(login)), index_(index), count_(count) {}

  // Its server, once that has been found to hold this shard. One that was just found to hang is
  // not asked again, so that it holds nobody up.
  Server& server();
  // Throws unless it still does.
  void verify();
  Server& unverified() { return server_; }

  // Adapts to the server, unless it is the one that was met last. Throws if the address leads to
  // more than one.
  void meet();
  // Of how many shards the server says it is one, or 0 if it has no schema yet. Throws if it is
  // another shard, or of a newer release.
  std::uint32_t recordedCount();
  void createSchema();
  void record();

 private:
  void syncInserts();
  bool showsOutcomes();
  void changeSchema(const std::string& statement);

  Server server_;
  std::uint32_t index_;
  std::uint32_t count_;

  std::mutex mutex_;
  std::string identity_;
  bool syncs_ = false;
  bool verified_ = false;
  // Why it is not, and until when that is taken to hold.
  std::string problem_;
  std::chrono::steady_clock::time_point downUntil_;
};

// Finds the servers, and creates the schema where it is missing, for which all have to be up.
// Otherwise one that is up will do.
std::deque<Shard> openShards(const Options& options);

}  // namespace hotframe::clickhouse
