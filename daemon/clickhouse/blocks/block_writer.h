// Adds samples up into the blocks of one commit: one for each hour, service and measure, and
// further ones where that would take too much memory.
#pragma once

#include "daemon/clickhouse/blocks/block_table.h"
#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"

namespace hotframe::clickhouse {

class BlockWriter {
 public:
  BlockWriter(Server& server, const Commit& commit);

  // A segment's samples, to the fleet's blocks and as blocks of their host.
  void add(const Dictionary& dictionary, const std::vector<Sample>& samples);
  void addToFleet(const Dictionary& dictionary, const std::vector<Sample>& samples) {
    addUp(dictionary, samples, kWholeFleet);
  }
  // Of a finer commit. Each host's blocks have to come together. Throws DamagedError.
  void add(StoredBlock block);

  // Stores all that it has of hosts. Another writer may have other hosts of the commit.
  void finishHosts();
  // Without this the commit has no blocks.
  void finish(Coverage coverage = {});

 private:
  // An hour, a service and a measure.
  using Key = std::tuple<Second, std::optional<std::string>, std::string>;

  struct Sum {
    Interner names;
    Tally samples;
  };

  Second roundedTime(const Sample& sample) const {
    return roundedDown(storable(sample.time), commit_.level);
  }
  void addUp(const Dictionary& dictionary, const std::vector<Sample>& samples, HostKey host);
  void writeSums();
  void write(const Profile& profile, HostKey host, BlockHead head = {});
  void insert(StoredBlock block, HostKey host);
  void listHosts();

  const Commit commit_;
  TableWriter table_;
  std::uint32_t nextId_;
  HostKey summed_ = kWholeFleet;  // whose the sums are
  std::map<Key, Sum> sums_;
  std::set<std::string> services_;  // that have sums of their own
  std::map<HostKey, BlockList> lists_;
};

}  // namespace hotframe::clickhouse
