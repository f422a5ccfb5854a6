#include "daemon/clickhouse/blocks/block_table.h"

#include <fmt/format.h>

#include "daemon/clickhouse/schema.h"
#include "daemon/store/codec/segment.h"

namespace hotframe::clickhouse {
namespace {

// The parts that come before a StoredBlock's.
constexpr std::uint8_t kEndPart = 0;
constexpr std::uint8_t kHeadPart = 1;

// The server merges thousands of rows at a time, whatever their size.
constexpr std::size_t kPieceBytes = 4096;

void insertPart(TableWriter& table, const Commit& commit, std::uint8_t part, std::uint64_t block,
                std::string_view bytes) {
  for (std::uint32_t piece = 0; piece == 0 || piece * kPieceBytes < bytes.size(); ++piece) {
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

}  // namespace

std::string& StoredBlock::operator[](Part part) {
  const std::array parts{&code,         &contexts,     &stacks, &digest.functions,
                         &digest.crown, &digest.lines, &routes};
  return *parts.at(part - kCode);
}

Dictionary StoredBlock::names(PackedFunctions* packed) const {
  Dictionary names;
  packed != nullptr ? packed->add(code, names) : decodeNames(code, names);
  decodeNames(contexts, names);
  return names;
}

void insertBlock(TableWriter& table, const Commit& commit, StoredBlock block) {
  const auto id = newCommitId();
  std::uint64_t bytes = 0;
  for (const auto part : StoredBlock::kParts) {
    insertPart(table, commit, part, id, block[part]);
    bytes += block[part].size();
  }
  const auto& head = block.head;
  RowWriter row;
  row.put(roundedDown(head.period.first, commit.level), roundedDown(head.period.last, commit.level),
          static_cast<std::uint8_t>(head.service.has_value()), head.service.value_or(""), bytes,
          static_cast<std::uint8_t>(!block.digest.lines.empty()));
  insertPart(table, commit, kHeadPart, id, row.bytes());
}

void insertEnd(TableWriter& table, const Commit& commit) {
  insertPart(table, commit, kEndPart, 0, {});
}

BlocksByCommit readHeads(const Select& select, const Plan& plan) {
  std::vector<std::string> commits;
  commits.reserve(plan.size());
  for (const auto& reading : plan) {
    commits.push_back(commitsOf(reading));
  }
  BlocksByCommit blocks;
  // A commit's end comes first, since it has the block 0.
  readParts(select, fmt::format("part <= {} AND ({})", kHeadPart, fmt::join(commits, " OR ")),
            [&](std::uint64_t commit, std::uint64_t id, std::uint8_t part, std::string bytes) {
              if (part == kEndPart) {
                blocks.try_emplace(commit);
              } else if (blocks.contains(commit)) {
                auto& head = blocks[commit].emplace_back(BlockHead{commit, id});
                RowReader row(std::move(bytes));
                std::uint8_t hasService = 0;
                std::string service;
                row.read(head.period.first, head.period.last, hasService, service, head.bytes);
                head.service = hasService != 0 ? std::optional(service) : std::nullopt;
                head.hasDigest = row.get<std::uint8_t>() != 0;
              }
            });
  return blocks;
}

std::vector<StoredBlock> readBlocks(const Select& select, const Reading& reading,
                                    std::span<const BlockHead> heads,
                                    std::span<const StoredBlock::Part> parts) {
  std::vector<StoredBlock> blocks;
  std::map<std::uint64_t, std::size_t> placeOf;
  std::vector<std::uint64_t> ids;
  for (const auto& head : heads) {
    placeOf[ids.emplace_back(head.id)] = blocks.size();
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
            [&](std::uint64_t /*commit*/, std::uint64_t id, std::uint8_t part, std::string bytes) {
              blocks[placeOf.at(id)][static_cast<StoredBlock::Part>(part)] = std::move(bytes);
            });
  return blocks;
}

std::vector<std::vector<BlockHead>> inBatches(const std::vector<BlockHead>& heads) {
  constexpr std::uint64_t kBatchBytes = 8'000'000;
  constexpr std::size_t kBatchBlocks = 500;
  std::vector<std::vector<BlockHead>> batches;
  for (std::uint64_t bytes = 0; const auto& head : heads) {
    if (batches.empty() || bytes >= kBatchBytes || batches.back().size() == kBatchBlocks) {
      batches.emplace_back();
      bytes = 0;
    }
    batches.back().push_back(head);
    bytes += head.bytes;
  }
  return batches;
}

}  // namespace hotframe::clickhouse
