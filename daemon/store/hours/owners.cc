#include "daemon/store/hours/owners.h"

#include <algorithm>

namespace hotframe {

// Only a central daemon has the table, and no reader needs it, so it is no new version.
void HostShares::load() {
  Sql(hour_,
      "CREATE TABLE IF NOT EXISTS senders (host BLOB PRIMARY KEY, bytes INTEGER NOT NULL) "
      "WITHOUT ROWID")
      .exec();
  for (Sql row(hour_, "SELECT host, bytes FROM senders"); row.executeStep();) {
    total_ += bytes_[row.bytes(0)] = row.number(1);
  }
  loaded_ = true;
}

std::optional<std::string> HostShares::ownerFor(const std::string& host, std::uint64_t bytes) {
  if (sharing_.ownHost.empty() || host == sharing_.ownHost) {
    return std::nullopt;
  }
  if (!loaded_) {
    load();
  }
  const auto own = bytes_[host];
  const auto others = total_ - own;
  const auto average = others / std::max<std::size_t>(bytes_.size() - 1, 1);
  const auto share = std::max({sharing_.leastBytes, 2 * average, others / 8});
  return own + bytes <= share ? std::string(kFleetOwner) : std::string(kExcessOwner) + host;
}

void HostShares::charge(const std::string& host, std::uint64_t bytes) {
  total_ += bytes;
  Sql(hour_, "REPLACE INTO senders VALUES (?, ?)", host, bytes_[host] += bytes).exec();
}

}  // namespace hotframe
