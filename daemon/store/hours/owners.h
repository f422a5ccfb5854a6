// Decides who owns an hour's blocks. A full store deletes data by owner.
//
// A local sample belongs to its uid. Other hosts can claim any uid, so all their data belongs to
// "the fleet". Each host has a share of each hour, which is the largest of:
// - twice what the other hosts sent on average,
// - an eighth of what they sent together,
// - an eighth of the store's size, spread over the hours of its retention.
// What a host sends beyond its share is stored apart, as its excess. A full store deletes that
// first once it is larger than all shares together. Shares go by the time of the data, so a late
// backlog is no excess.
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
