#include "daemon/store/hours/hour_file.h"

#include <fmt/core.h>

#include "daemon/store/codec/compression.h"
#include "daemon/store/codec/packed_functions.h"
#include "daemon/store/codec/segment.h"

namespace hotframe {
namespace {

// `state` has the journal's position, which changes in the same transaction as the data. `names`
// has the functions, opcodes and contexts, in pieces that each continue the numbering. Every blob
// is one Zstandard frame with a checksum.
// The contents have a table of their own, since changing a row writes all of it again.
// `name_bytes` is the memory that the names take which the user was the first to need.
constexpr const char* kHourTables = R"(
  CREATE TABLE state (
    start INTEGER NOT NULL, position INTEGER NOT NULL, seconds_from INTEGER NOT NULL,
    minutes_from INTEGER NOT NULL, trimmed INTEGER NOT NULL, partial INTEGER NOT NULL);
  CREATE TABLE names (id INTEGER PRIMARY KEY, part INTEGER NOT NULL, names BLOB NOT NULL);
  CREATE TABLE blocks (
    id INTEGER PRIMARY KEY, parent INTEGER NOT NULL, kind INTEGER NOT NULL,
    resolution INTEGER NOT NULL, start INTEGER NOT NULL, first_second INTEGER NOT NULL,
    last_second INTEGER NOT NULL, stored INTEGER NOT NULL, service BLOB NOT NULL,
    host BLOB NOT NULL, user BLOB NOT NULL DEFAULT x'');
  CREATE INDEX blocks_by_parent ON blocks (parent, kind);
  CREATE INDEX blocks_by_time ON blocks (resolution, start);
  CREATE INDEX unrolled_blocks ON blocks (resolution) WHERE parent = 0;
  CREATE TABLE contents (id INTEGER PRIMARY KEY, content BLOB NOT NULL);
  CREATE TABLE losses (
    minute INTEGER NOT NULL, cause INTEGER NOT NULL, weight_ns INTEGER NOT NULL,
    requests INTEGER NOT NULL);
  CREATE TABLE requests (
    id BLOB NOT NULL, context INTEGER NOT NULL, rivals INTEGER NOT NULL,
    end_second INTEGER NOT NULL, wall_ns INTEGER NOT NULL, draw INTEGER NOT NULL,
    request BLOB NOT NULL, user BLOB NOT NULL DEFAULT x'');
  CREATE INDEX requests_by_id ON requests (id);
  CREATE INDEX requests_by_wall ON requests (wall_ns, end_second, context);
  CREATE INDEX requests_by_rivals ON requests (rivals, end_second, wall_ns, draw);
  CREATE TABLE users (
    user BLOB PRIMARY KEY, name_bytes INTEGER NOT NULL, flooded INTEGER NOT NULL) WITHOUT ROWID;
)";

// A digest has the id of its stack block.
constexpr const char* kMeasuresAndDigests = R"(
  ALTER TABLE blocks ADD COLUMN measure BLOB NOT NULL DEFAULT x'74696d65';
  CREATE TABLE digests (
    id INTEGER PRIMARY KEY, contexts BLOB NOT NULL, functions BLOB NOT NULL, crown BLOB NOT NULL,
    lines BLOB NOT NULL);
  CREATE TABLE route_digests (
    id INTEGER NOT NULL, contexts BLOB NOT NULL, functions BLOB NOT NULL, crown BLOB NOT NULL);
  CREATE INDEX route_digests_by_id ON route_digests (id, contexts);
  CREATE TRIGGER digest_goes AFTER DELETE ON blocks BEGIN
    DELETE FROM digests WHERE id = old.id; DELETE FROM route_digests WHERE id = old.id; END;
  CREATE TABLE request_dictionary (dictionary BLOB NOT NULL);
  ALTER TABLE requests ADD COLUMN trace BLOB;
  CREATE INDEX requests_by_trace ON requests (trace) WHERE trace IS NOT NULL;
)";

// A row takes about 100 bytes beside its blobs.
constexpr const char* kHoldings = R"(
  SELECT user, total(bytes), max(flooded) FROM (
    SELECT user, 100 + length(content) + length(service) + length(host) AS bytes, 0 AS flooded
      FROM blocks JOIN contents USING (id)
    {} UNION ALL SELECT user, 100 + length(request) + 2 * length(id), 0 FROM requests
    UNION ALL SELECT user, name_bytes * (SELECT total(length(names)) FROM names)
                           / (SELECT 1 + total(name_bytes) FROM users), flooded FROM users)
  GROUP BY user
)";

constexpr const char* kDigestHoldings = R"(
  UNION ALL SELECT user, length(functions) + length(crown) + length(lines), 0
    FROM blocks JOIN digests USING (id)
  UNION ALL SELECT user, length(functions) + length(crown), 0
    FROM blocks JOIN route_digests USING (id))";

// `columns` is a format for the lines, the crown and the functions.
std::string selectDigest(const char* columns, DigestPlace place, Summary summary) {
  const auto column = [](const char* name, bool isWanted) { return isWanted ? name : "x''"; };
  return fmt::format("SELECT {} FROM {} WHERE rowid = {}",
                     fmt::format(fmt::runtime(columns), column("lines", summary == Summary::kLines),
                                 column("crown", summary == Summary::kCrown),
                                 column("functions", summary != Summary::kLines)),
                     place.isOfRoute ? "route_digests" : "digests", place.row);
}

}  // namespace

std::vector<std::string> hourSchema(Second hour) {
  // The first version that was released is 2.
  return {"",
          fmt::format("{0} INSERT INTO state VALUES ({1}, 0, {1}, {1}, 0, 0);", kHourTables,
                      hour.time_since_epoch().count()),
          kMeasuresAndDigests};
}

Second HourState::edgeFrom(Second time) const {
  if (time <= start || time >= start + kHour) {
    return time;
  }
  const auto step = resolutionAt(time);
  return start + (time - start + step - kSecond) / step * step;
}

HourReader::HourReader(const SQLite::Database& database)
    : database_(database),
      isMigrated_(scalar(database, "PRAGMA user_version") >= 3),
      selectBlocks_(fmt::format(
          "SELECT id, kind, resolution, start, first_second, last_second, service, host, "
          "user, {} AS measure FROM blocks WHERE ",
          isMigrated_ ? "measure" : "CAST('time' AS BLOB)")),
      children_(database, selectBlocks_ + "parent = ?"),
      content_(database, "SELECT content FROM contents WHERE id = ?") {}

HourState HourReader::state() const {
  Sql row(database_,
          "SELECT start, position, seconds_from, minutes_from, trimmed, partial FROM state");
  requireSound(row.executeStep(), "its state is missing");
  return {row.second(0), row.number(1),      row.second(2),
          row.second(3), row.number(4) != 0, row.number(5) != 0};
}

HourOverview HourReader::overview() const {
  HourOverview overview{state()};
  Sql times(database_,
            "SELECT min(first_second), max(last_second) FROM blocks WHERE parent = 0 AND kind = ?",
            indexOf(BlockKind::kSums));
  if (times.executeStep() && !times.isColumnNull(0)) {
    const auto first = times.second(0);
    overview.period = {first - first.time_since_epoch() % overview.state.resolutionAt(first),
                       times.second(1)};
  }
  overview.bytes = usedBytes(database_);
  overview.blocks = scalar(database_, "SELECT count(*) FROM blocks");
  overview.finest = std::chrono::seconds(
      scalar(database_, "SELECT coalesce(min(resolution), ?) FROM blocks", kHour.count()));
  overview.unrolled =
      scalar(database_,
             "SELECT 1 FROM blocks INDEXED BY unrolled_blocks WHERE parent = 0 AND resolution < ?",
             (overview.state.trimmed ? kMinute : kHour).count()) != 0;
  overview.hasBulkyDigests = isMigrated_ && scalar(database_, kBulkyDigests) != 0;
  // Unlike sum, total cannot overflow, and reading it as an integer saturates.
  Sql row(database_, "SELECT cause, total(weight_ns), total(requests) FROM losses GROUP BY cause");
  while (row.executeStep()) {
    overview.losses.push_back({.cause = static_cast<LossCause>(row.number(0)),
                               .weight = Duration(row.number(1)),
                               .requests = static_cast<std::uint64_t>(row.number(2))});
  }
  return overview;
}

std::vector<Holding> HourReader::holdings() const {
  auto rest = static_cast<double>(usedBytes(database_));
  std::vector<Holding> holdings;
  const auto* digests = isMigrated_ ? kDigestHoldings : "";
  for (Sql row(database_, fmt::format(kHoldings, digests)); row.executeStep();
       rest -= holdings.back().bytes) {
    holdings.push_back({row.bytes(0), row.getColumn(1).getDouble(), row.number(2) != 0});
  }
  for (auto& holding : holdings) {
    holding.bytes += std::max(rest, 0.0) / static_cast<double>(holdings.size());
  }
  return holdings;
}

bool HourReader::hasSamplesBeside(const std::string& host) const {
  return scalar(database_, "SELECT 1 FROM blocks WHERE parent = 0 AND kind = ? AND host <> ?",
                indexOf(BlockKind::kStacks), host) != 0;
}

void HourReader::addNames(int part, Dictionary& names, PackedFunctions* packed) const {
  Sql row(database_, "SELECT names FROM names WHERE part = ? ORDER BY id", part);
  while (row.executeStep()) {
    packed != nullptr ? packed->add(row.bytes(0), names) : decodeNames(row.bytes(0), names);
  }
}

void HourReader::addContexts(Dictionary& names) const { addNames(kContextNames, names, nullptr); }

void HourReader::addCodeNames(Dictionary& names, PackedFunctions* packed) const {
  addNames(kCodeNames, names, packed);
}

std::vector<Block> HourReader::blocksOf(Sql& row) {
  std::vector<Block> blocks;
  while (row.executeStep()) {
    blocks.push_back({row.number(0),
                      static_cast<BlockKind>(row.number(1)),
                      std::chrono::seconds(row.number(2)),
                      row.second(3),
                      {row.second(4), row.second(5)},
                      row.bytes(6),
                      row.bytes(7),
                      row.bytes(8),
                      row.bytes(9)});
    requireSound(blocks.back().resolution >= kSecond, "a block has no resolution");
  }
  return blocks;
}

std::vector<Block> HourReader::children(const Block& parent) {
  auto children = blocksOf(children_.with(parent.id));
  for (const auto& child : children) {
    requireSound(child.resolution < parent.resolution, "a block is no finer than its parent");
  }
  return children;
}

std::uint64_t HourReader::contentBytes(const Block& block) const {
  return scalar(database_, "SELECT length(content) FROM contents WHERE id = ?", block.id);
}

std::optional<std::string> HourReader::digestContextsOf(const Block& block) const {
  if (!isMigrated_ || block.resolution == kSecond) {
    return std::nullopt;
  }
  Sql row(database_, "SELECT contexts FROM digests WHERE id = ?", block.id);
  return row.executeStep() ? std::optional(row.bytes(0)) : std::nullopt;
}

std::optional<DigestPlace> HourReader::routeDigestOf(
    const Block& block, const std::function<bool(const std::string&)>& isWanted) const {
  for (Sql row(database_, "SELECT rowid, contexts FROM route_digests WHERE id = ?", block.id);
       row.executeStep();) {
    if (isWanted(row.bytes(1))) {
      return DigestPlace{row.number(0), true};
    }
  }
  return std::nullopt;
}

Digest HourReader::digestAt(DigestPlace place, Summary summary) const {
  Sql row(database_, selectDigest("{}, {}, {}", place, summary));
  row.executeStep();
  return {.lines = row.bytes(0), .crown = row.bytes(1), .functions = row.bytes(2)};
}

std::uint64_t HourReader::digestBytes(DigestPlace place, Summary summary) const {
  return scalar(database_,
                selectDigest("length({}) + length({}) + length({})", place, summary).c_str());
}

std::string HourReader::requestDictionary() const {
  if (!isMigrated_) {
    return {};
  }
  Sql row(database_, "SELECT dictionary FROM request_dictionary");
  return row.executeStep() ? decompress(row.bytes(0), kMaxSegmentBytes).value_or("") : "";
}

std::string HourReader::content(const Block& block) {
  auto bytes = content_.with(block.id).executeStep() ? content_.bytes(0) : std::string();
  content_.reset();
  return bytes;
}

}  // namespace hotframe
