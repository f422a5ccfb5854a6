// The file with one hour's data: its names, its blocks of samples and its kept requests.
//
// A block holds one kind of data for one measure, service and user, so a query reads only what it
// needs. New data becomes blocks of seconds. Those are added up into a block for their minute, and
// the minutes into one for the hour. The finer blocks stay for a while, as children of the coarser
// one. So the blocks without a parent hold all data exactly once, and a query reads a block's
// children only where its range or its step cuts through that block.
#pragma once

#include "daemon/store/codec/digest.h"
#include "daemon/store/sqlite/database.h"

namespace hotframe {

class PackedFunctions;

inline constexpr std::chrono::seconds kSecond{1};
inline constexpr std::chrono::seconds kMinute{60};
inline constexpr std::chrono::seconds kHour{3600};

inline Second minuteOf(Second time) { return std::chrono::floor<std::chrono::minutes>(time); }
inline Second hourOf(Second time) { return std::chrono::floor<std::chrono::hours>(time); }

// The numbers are stored.
enum class BlockKind : std::uint8_t {
  kSums = 0,       // samples without stacks, losses and request totals
  kTotals = 1,     // the same by context
  kFunctions = 2,  // a FunctionBlock
  kStacks = 3,     // a stack block, the one kind that is for one host
};

struct Block {
  std::int64_t id = 0;
  BlockKind kind{};
  std::chrono::seconds resolution{};
  // Of its hour if that is its resolution, and else of its minute.
  Second start;
  // When its data really happened.
  Period period;
  std::string service;
  std::string host;
  // The uid label, or one of owners.h. Empty for what is nobody's.
  std::string user;
  std::string measure = kTimeMeasure;
};

struct DigestPlace {
  std::int64_t row = 0;  // its block's id, unless it is a route's
  bool isOfRoute = false;
};

// What one user has in an hour.
struct Holding {
  std::string user;
  double bytes = 0;
  // It sent more than its quota.
  bool flooded = false;
};

struct HourState {
  Second start;
  // The journal's segments up to here are in the file.
  std::int64_t position = 0;
  // Before these times the seconds, and the minutes, are gone.
  Second secondsFrom;
  Second minutesFrom;
  bool trimmed = false;  // by retention, and so not worth rolling up
  bool partial = false;  // for damage

  std::chrono::seconds resolutionAt(Second time) const {
    return time < minutesFrom ? kHour : time < secondsFrom ? kMinute : kSecond;
  }
  // The next time within the hour at which the data can be cut.
  Second edgeFrom(Second time) const;
};

// What is known of an hour without opening its file.
struct HourOverview {
  HourState state;
  Period period;
  std::uint64_t bytes = 0;
  std::uint64_t blocks = 0;
  std::vector<Loss> losses;
  // The finest blocks that it has, and whether any wait to be rolled up.
  std::chrono::seconds finest = kHour;
  bool unrolled = false;
  bool hasBulkyDigests = false;
};

std::vector<std::string> hourSchema(Second hour);

// Reads through a connection that stays open meanwhile. Throws what `meansDamage` knows.
class HourReader {
 public:
  explicit HourReader(const SQLite::Database& database);

  bool isMigrated() const { return isMigrated_; }
  HourState state() const;
  HourOverview overview() const;
  // Together they have all of the file's bytes.
  std::vector<Holding> holdings() const;
  bool hasSamplesBeside(const std::string& host) const;
  void addContexts(Dictionary& names) const;
  // With `packed`, the functions go there.
  void addCodeNames(Dictionary& names, PackedFunctions* packed = nullptr) const;

  // The condition is SQL over the table of blocks.
  std::vector<Block> blocksWhere(const char* condition, const auto&... values) const {
    Sql row(database_, selectBlocks_ + condition, values...);
    return blocksOf(row);
  }
  std::vector<Block> children(const Block& parent);
  std::string content(const Block& block);
  std::uint64_t contentBytes(const Block& block) const;
  // The encoded contexts of a stack block's digest, if it has one.
  std::optional<std::string> digestContextsOf(const Block& block) const;
  // Of a block that has a digest: that of the route whose encoded contexts are wanted.
  std::optional<DigestPlace> routeDigestOf(
      const Block& block, const std::function<bool(const std::string&)>& isWanted) const;
  // These two take only the members for that summary.
  Digest digestAt(DigestPlace place, Summary summary) const;
  std::uint64_t digestBytes(DigestPlace place, Summary summary) const;
  // What `decodeRecords` needs for a kept request. Empty if there is none, or it is damaged.
  std::string requestDictionary() const;

 private:
  static std::vector<Block> blocksOf(Sql& row);
  void addNames(int part, Dictionary& names, PackedFunctions* packed) const;

  const SQLite::Database& database_;
  // An hour is migrated when it is next written, so that a full disk keeps none from being read.
  bool isMigrated_;
  std::string selectBlocks_;
  Sql children_;
  Sql content_;
};

// Most questions are about the last hour, so for that long minutes keep even digests that are not
// much smaller than their blocks.
inline constexpr const char* kBulkyDigests =
    "SELECT id FROM digests JOIN blocks USING (id) JOIN contents USING (id) "
    "WHERE resolution = 60 AND 4 * length(lines) > length(content)";

// The parts of the table of names.
inline constexpr int kContextNames = 0;
inline constexpr int kCodeNames = 1;

}  // namespace hotframe
