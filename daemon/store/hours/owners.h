// Whose an hour's blocks are, which decides whose go first from a full store.
//
// The daemon's own samples are their uid's. Other hosts can claim any uid, so all of theirs are
// the fleet's, and share their blocks. Only what a host brings beyond its share of an hour is kept
// apart, as that host's excess. It goes by the time of the data, so a backlog is no excess.
#pragma once

#include <map>
#include <optional>

#include "daemon/store/sqlite/database.h"

namespace hotframe {

inline constexpr std::string_view kFleetOwner = "fleet";
// Followed by the host's name.
inline constexpr std::string_view kExcessOwner = "host/";

struct Sharing {
  // Empty if no data is another host's.
  std::string ownHost;
  // The share of any host is at least this many bytes in an hour.
  std::uint64_t leastBytes = 0;
};

// What each host has brought to one hour. It lives within a transaction.
class HostShares {
 public:
  HostShares(const SQLite::Database& hour, const Sharing& sharing)
      : hour_(hour), sharing_(sharing) {}

  // For about that many more bytes. None if the host is the daemon's own.
  std::optional<std::string> ownerFor(const std::string& host, std::uint64_t bytes);
  void charge(const std::string& host, std::uint64_t bytes);

 private:
  void load();

  const SQLite::Database& hour_;
  const Sharing& sharing_;
  bool loaded_ = false;
  std::map<std::string, std::uint64_t> bytes_;
  std::uint64_t total_ = 0;
};

}  // namespace hotframe
