// Beside its rows, a commit has its samples as stack blocks with digests, as an hour's file has:
// once for the whole fleet, and once for each host. A fleet's hour has hundreds of millions of
// rows, and its blocks answer in a thousandth of the time that the server takes to add those up.
//
// Blocks count only once a list names them. A commit may have none, or only the fleet's.
#pragma once

#include <set>
#include <span>

#include "daemon/clickhouse/plan.h"
#include "daemon/clickhouse/table_writer.h"
#include "daemon/store/codec/digest.h"
#include "daemon/store/codec/packed_functions.h"

namespace hotframe::clickhouse {

// A hash of a host's name, which several may share. It is the upper half of its blocks' ids.
using HostKey = std::uint32_t;
inline constexpr HostKey kWholeFleet = 0;
HostKey keyOfHost(std::string_view host);

// Both ends are included.
struct HostKeys {
  HostKey first = kWholeFleet;
  HostKey last = first;
};
inline constexpr HostKeys kEachHost{1, UINT32_MAX};

// A block is within one hour, and its ids are those of its own names.
struct BlockHead {
  std::uint64_t commit = 0;
  std::uint64_t id = 0;
  Second start;  // as a stack block's
  // Rounded to its commit's level, unlike its samples' times, which may be finer.
  Period period;
  // None if it may have several.
  std::optional<std::string> service;
  std::optional<std::string> measure;
  std::uint64_t bytes = 0;
  bool hasDigest = false;
  bool hasInnermost = false;

  HostKey host() const { return static_cast<HostKey>(id >> 32); }
};

struct StoredBlock {
  // The numbers are stored.
  enum Part : std::uint8_t {
    kCode = 2,
    kContexts,
    kStacks,
    kFunctions,
    kCrown,
    kLines,
    kRoutes,
    kInnermost
  };
  static constexpr std::array kParts{kCode,  kContexts, kStacks, kFunctions,
                                     kCrown, kLines,    kRoutes, kInnermost};

  BlockHead head;
  std::string code;
  std::string contexts;
  std::string stacks;
  Digest digest;
  std::string routes;  // rows of their digests' contexts, functions and crowns
  std::string innermost;

  std::string& operator[](Part part);
  // With `packed`, the functions go there. Throws DamagedError.
  Dictionary names(PackedFunctions* packed = nullptr) const;
};

// What the fleet's list says of its commit.
struct Coverage {
  bool hasHosts = true;
  bool isPartial = false;  // Its stacks lack names.
};

struct BlockList {
  Coverage coverage;
  std::vector<BlockHead> heads;
};

// Returns its head, for the list.
BlockHead insertBlock(TableWriter& table, const Commit& commit, StoredBlock block);
// Each host has one list. Of several for the fleet, any is whole and only one counts.
void insertList(TableWriter& table, const Commit& commit, HostKey host, const BlockList& list);

// For each of these commits that has its blocks of those hosts.
using BlocksByCommit = std::map<std::uint64_t, BlockList>;
BlocksByCommit readLists(const Select& select, const Plan& plan, HostKeys hosts);
// The roll-ups that have the fleet's.
std::set<std::uint64_t> rollUpsWithBlocks(Server& server);

// The blocks are of the reading's commits. Their other parts stay empty.
std::vector<StoredBlock> readBlocks(const Select& select, const Reading& reading,
                                    std::span<const BlockHead> heads,
                                    std::span<const StoredBlock::Part> parts);

// In order, in runs of about that many bytes.
std::vector<std::span<const BlockHead>> inBatches(std::span<const BlockHead> heads,
                                                  std::uint64_t bytes);

}  // namespace hotframe::clickhouse
