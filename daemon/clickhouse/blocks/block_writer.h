// Adds samples up into the blocks of one commit: one for each service and hour, and further ones
// where that would take too much memory.
#pragma once

#include "daemon/clickhouse/blocks/block_table.h"
#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"

namespace hotframe::clickhouse {

class BlockWriter {
 public:
  BlockWriter(Server& server, const Commit& commit);

  // They are all of sampled time.
  void add(const Dictionary& dictionary, const std::vector<Sample>& samples);
  // Adds the blocks of the commits that this one rolls up. False if any of them lacks its own.
  bool rollUp(const std::vector<Commit>& sources);
  // Without this the commit has no blocks.
  void finish();

 private:
  using Key = std::pair<Second, std::optional<std::string>>;

  struct Sum {
    Interner names;
    Tally samples;
  };

  void add(StoredBlock block);
  void writeSums();

  Server& server_;
  const Commit commit_;
  TableWriter table_;
  std::map<Key, Sum> sums_;
};

}  // namespace hotframe::clickhouse
