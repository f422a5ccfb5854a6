// Turns segments into the rows of one commit of seconds. What the hosts have in common is added up
// here, into the tables that have no host.
#pragma once

#include "daemon/clickhouse/blocks/block_writer.h"
#include "daemon/clickhouse/name_writer.h"
#include "daemon/clickhouse/schema.h"
#include "daemon/profile/hash_tables.h"
#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"

namespace hotframe::clickhouse {

class CommitRows {
 public:
  CommitRows(Server& server, Epoch epoch, StoredNames& stored);

  void add(Profile profile, bool withBriefRequests = true);
  // Whether the commit is large enough to be worth making now.
  bool isFull() const;
  // Inserts what is left. The commit is then ready to be made.
  const Commit& finish();

 private:
  // Where a segment's context stands in the tables.
  struct Place {
    std::string_view host;
    ContextId context;  // without the host, in `shared_`
    ContextId service;  // with nothing but the service
  };

  Place placeOf(const Context& context);
  // Takes them out of the samples, which then have only time.
  void addOtherMeasures(const Dictionary& dictionary, std::vector<Sample>& samples);
  void addSamples(const Dictionary& dictionary, const std::vector<Sample>& samples);
  void addFunctionTimes(const Dictionary& dictionary, const std::vector<Sample>& ofTime);
  void addTotals(const Dictionary& dictionary, const Records& records);
  void addRequest(const Request& request, const Context& context);
  void writeTotals(const Records& records, const Dictionary& names, auto writeRow);
  void writeSums();
  void writeSumsIfMany();
  void write(TableIndex table, const auto&... values);
  const std::string& serviceOf(ContextId context) const;

  Commit commit_;
  NameWriter names_;
  BlockWriter blocks_;
  std::vector<TableWriter> tables_;
  std::size_t records_ = 0;
  std::vector<Place> places_;  // by the contexts of the segment

  Interner shared_;
  std::vector<ContentId> contextIds_;  // by the contexts of `shared_`
  Tally totals_;
  HashMap<std::tuple<Second::rep, ContextId, ContentId, OpcodeId, ThreadState>,
          std::pair<Amount, std::uint64_t>>
      samples_;
  HashMap<std::tuple<Second::rep, ContextId, ContentId, ThreadState>, std::pair<Amount, Amount>>
      functionTimes_;
};

}  // namespace hotframe::clickhouse
