#include "daemon/clickhouse/blocks/block_table.h"

#include <fmt/format.h>
#include <xxhash.h>

#include "daemon/clickhouse/schema.h"
#include "daemon/store/codec/segment.h"

namespace hotframe::clickhouse {
namespace {

// The parts that come before a StoredBlock's.
constexpr std::uint8_t kFleetList = 0;
constexpr std::uint8_t kHostList = 1;

// The server merges thousands of rows at a time, whatever their size.
constexpr std::size_t kPieceBytes = 4096;

void insertPart(TableWriter& table, const Commit& commit, std::uint8_t part, std::uint64_t block,
                std::string_view bytes) {
  for (std::uint32_t piece = 0; piece * kPieceBytes < bytes.size(); ++piece) {
    table.add(commit.level, commit.epoch, commit.id, part, block, piece,
              bytes.substr(piece * kPieceBytes, kPieceBytes));
  }
}

// Calls `take` with the commit, the block, the part and its bytes.
void readParts(const Select& select, const std::string& condition, const auto& take) {
  using Key = std::tuple<std::uint64_t, std::uint64_t, std::uint8_t>;
  std::map<Key, std::map<std::uint32_t, std::string>> found;
  for (auto rows = select(fmt::format(
           "SELECT commit_id, block_id, part, piece, bytes FROM {} WHERE {}", kBlocks, condition));
       rows.more();) {
    Key key;
    std::apply([&](auto&... columns) { rows.read(columns...); }, key);
    const auto piece = rows.get<std::uint32_t>();
    rows.read(found[key][piece]);
  }
  for (auto& [key, pieces] : found) {
    std::string bytes;
    for (const auto& [number, piece] : std::exchange(pieces, {})) {
      bytes += piece;
    }
    take(std::get<0>(key), std::get<1>(key), std::get<2>(key), std::move(bytes));
  }
}

// A list begins with a time, and its heads' times count from that.
void putHead(RowWriter& list, Second base, const BlockHead& head) {
  const auto putText = [&](const std::optional<std::string>& text) {
    list.put(static_cast<std::uint8_t>(text.has_value()), text.value_or(""));
  };
  list.put(head.id, head.start - base, head.period.first - base, head.period.last - base,
           head.bytes, static_cast<std::uint8_t>(head.hasDigest),
           static_cast<std::uint8_t>(head.hasInnermost));
  putText(head.service);
  putText(head.measure);
}

bool getFlag(RowReader& list) { return list.get<std::uint8_t>() != 0; }

BlockHead getHead(RowReader& list, Second base, std::uint64_t commit) {
  const auto time = [&] { return base + list.get<std::chrono::seconds>(); };
  const auto text = [&] {
    const bool isThere = getFlag(list);
    auto value = list.get<std::string>();
    return isThere ? std::optional(std::move(value)) : std::nullopt;
  };
  BlockHead head{commit, list.get<std::uint64_t>(), time(), {time(), time()}};
  list.read(head.bytes);
  head.hasDigest = getFlag(list);
  head.hasInnermost = getFlag(list);
  head.service = text();
  head.measure = text();
  return head;
}

}  // namespace

HostKey keyOfHost(std::string_view host) {
  return std::max(static_cast<HostKey>(XXH3_64bits(host.data(), host.size())), kEachHost.first);
}

std::string& StoredBlock::operator[](Part part) {
  const std::array parts{&code,         &contexts,     &stacks, &digest.functions,
                         &digest.crown, &digest.lines, &routes, &innermost};
  return *parts.at(part - kCode);
}

Dictionary StoredBlock::names(PackedFunctions* packed) const {
  Dictionary names;
  packed != nullptr ? packed->add(code, names) : decodeNames(code, names);
  decodeNames(contexts, names);
  return names;
}

BlockHead insertBlock(TableWriter& table, const Commit& commit, StoredBlock block) {
  auto& head = block.head;
  head.bytes = 0;
  for (const auto part : StoredBlock::kParts) {
    insertPart(table, commit, part, head.id, block[part]);
    head.bytes += block[part].size();
  }
  head.period = {roundedDown(head.period.first, commit.level),
                 roundedDown(head.period.last, commit.level)};
  head.hasDigest = !block.digest.lines.empty();
  head.hasInnermost = !block.innermost.empty();
  return std::move(head);
}

void insertList(TableWriter& table, const Commit& commit, HostKey host, const BlockList& list) {
  const auto base = list.heads.empty() ? Second{} : list.heads.front().start;
  RowWriter row;
  row.put(base, static_cast<std::uint8_t>(list.coverage.hasHosts),
          static_cast<std::uint8_t>(list.coverage.isPartial));
  for (const auto& head : list.heads) {
    putHead(row, base, head);
  }
  host == kWholeFleet ? insertPart(table, commit, kFleetList, newCommitId(), row.bytes())
                      : insertPart(table, commit, kHostList, host, row.bytes());
}

BlocksByCommit readLists(const Select& select, const Plan& plan, HostKeys hosts) {
  std::vector<std::string> commits;
  commits.reserve(plan.size());
  for (const auto& reading : plan) {
    commits.push_back(commitsOf(reading));
  }
  const bool ofFleet = hosts.first == kWholeFleet;
  BlocksByCommit blocks;
  std::set<std::uint64_t> whole;
  readParts(select,
            fmt::format("(part = {} OR part = {} AND block_id >= {} AND block_id <= {}) AND ({})",
                        kFleetList, kHostList, hosts.first, hosts.last, fmt::join(commits, " OR ")),
            [&](std::uint64_t commit, std::uint64_t /*id*/, std::uint8_t part, std::string bytes) {
              RowReader list(std::move(bytes));
              const auto base = list.get<Second>();
              const Coverage coverage{getFlag(list), getFlag(list)};
              auto& own = blocks[commit];
              if (part == kFleetList) {
                if ((!ofFleet && !coverage.hasHosts) || !whole.insert(commit).second) {
                  return;
                }
                own.coverage = coverage;
              }
              while ((part == kFleetList) == ofFleet && list.more()) {
                own.heads.push_back(getHead(list, base, commit));
              }
            });
  std::erase_if(blocks, [&](const auto& each) { return !whole.contains(each.first); });
  return blocks;
}

std::set<std::uint64_t> rollUpsWithBlocks(Server& server) {
  std::set<std::uint64_t> commits;
  for (auto rows = server.select(fmt::format(
           "SELECT DISTINCT commit_id FROM {} WHERE level > 0 AND part = {}", kBlocks, kFleetList));
       rows.more();) {
    commits.insert(rows.get<std::uint64_t>());
  }
  return commits;
}

std::vector<StoredBlock> readBlocks(const Select& select, const Reading& reading,
                                    std::span<const BlockHead> heads,
                                    std::span<const StoredBlock::Part> parts) {
  std::vector<StoredBlock> blocks;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> placeOf;
  std::vector<std::uint64_t> ids;
  for (const auto& head : heads) {
    placeOf[{head.commit, ids.emplace_back(head.id)}] = blocks.size();
    blocks.push_back({head});
  }
  auto own = reading;
  std::erase_if(own.commits, [&](const Commit& commit) {
    return std::ranges::find(heads, commit.id, &BlockHead::commit) == heads.end();
  });
  readParts(select,
            fmt::format("part IN ({}) AND {} AND block_id IN ({})",
                        fmt::join(std::vector<int>(parts.begin(), parts.end()), ","),
                        commitsOf(own), fmt::join(ids, ",")),
            [&](std::uint64_t commit, std::uint64_t id, std::uint8_t part, std::string bytes) {
              // Another commit may have a block of that id.
              if (const auto place = placeOf.find({commit, id}); place != placeOf.end()) {
                blocks[place->second][static_cast<StoredBlock::Part>(part)] = std::move(bytes);
              }
            });
  return blocks;
}

std::vector<std::span<const BlockHead>> inBatches(std::span<const BlockHead> heads,
                                                  std::uint64_t bytes) {
  constexpr std::size_t kMostBlocks = 1000;
  std::vector<std::span<const BlockHead>> batches;
  while (!heads.empty()) {
    std::size_t count = 0;
    for (std::uint64_t taken = 0; taken < bytes && count < std::min(heads.size(), kMostBlocks);) {
      taken += heads[count++].bytes;
    }
    batches.push_back(heads.first(count));
    heads = heads.subspan(count);
  }
  return batches;
}

}  // namespace hotframe::clickhouse
