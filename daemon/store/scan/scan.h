// Answers a Source's `aggregate` by going through segments or blocks, for the sources that have no
// database to do it. Any thread may call a scan and its parts, and several at once.
#pragma once

#include <atomic>

#include "daemon/profile/projections/projection.h"
#include "daemon/profile/tally.h"
#include "daemon/store/codec/digest.h"
#include "daemon/store/codec/packed_functions.h"
#include "daemon/store/scan/piece.h"

namespace hotframe {

class Scan {
 public:
  Scan(Selector selector, Grouping grouping, std::size_t maxBytes = QueryLimits{}.bytes)
      : selector_(std::move(selector)), grouping_(grouping), maxBytes_(maxBytes) {}

  const Selector& selector() const { return selector_; }
  const Grouping& grouping() const { return grouping_; }
  // Whether the answer's own samples come from the stacks, and not from totals.
  bool copiesStacks() const { return grouping_.stacks || selector_.choosesStacks(); }
  bool needsStacks() const { return copiesStacks() || grouping_.projection != nullptr; }
  bool keepsContextsOfStacks() const {
    return (copiesStacks() && grouping_.contexts) ||
           (grouping_.projection != nullptr && grouping_.projection->wantsContexts());
  }
  // Unless it does, a part's functions can stay packed.
  bool readsFunctions() const { return selector_.choosesStacks() || selector_.own; }
  // What can stand in for the stacks of data whose contexts all match.
  Summary summary() const;
  // Its projection's, if it has one.
  Needs needs() const;
  bool takesInnermost() const { return needs().onlyInnermost && !copiesStacks() && !selector_.own; }
  bool takesDigests() const { return summary() != Summary::kNone && !selector_.state; }
  // Stores keep sums by function apart from the stacks, but not for each context.
  bool takesFunctionSums() const {
    return summary() == Summary::kFunctions && !selector_.choosesWithinServices();
  }
  bool mayReadSubset() const;
  // Of a stack block of that size.
  Work workOfStacks(std::uint64_t bytes) const;

  // This and a part's functions throw QueryLimitError if the answer grows too large.
  void add(const Profile& profile);
  void markPartial() { partial_ = true; }
  void markSubset(Subset subset);
  Selection finish();

 private:
  friend class ScanPart;

  const Selector selector_;
  const Grouping grouping_;
  const std::size_t maxBytes_;
  std::atomic<bool> partial_ = false;

  std::mutex mutex_;
  Interner names_;
  Tally tally_;
  Subset subset_;
};

// Data that shares its names, which must stay in place.
class ScanPart {
 public:
  // The range takes the place of the selector's, and packed functions that of the dictionary's.
  ScanPart(Scan& scan, const Dictionary& names, Second since, Second until,
           const PackedFunctions* packed = nullptr);
  // For data that a database has chosen already.
  ScanPart(Scan& scan, const Dictionary& names)
      : ScanPart(scan, names, {.measure = std::nullopt, .own = scan.selector().own}, nullptr) {}

  NameCounts counts() const;

  // Both of the next two.
  void addRecords(const Records& records) {
    addTotals(records);
    addStacks(records.samples);
  }
  // With the names' own stacks.
  void addStacks(const std::vector<Sample>& samples);
  // Their samples need no stacks. Those count only if the scan copies none.
  void addTotals(const Records& records);
  // It takes the piece's factor, and gives it its weight. Throws DamagedError, and has then added
  // nothing.
  void addStackBlock(std::string_view blob, Second start, Piece& piece);

  // The same from the parts for the scan's summary. False if the block itself has to be read, so a
  // damaged digest loses nothing.
  bool addDigest(const Digest& digest, Piece& piece);
  // These two take the scan's summary.
  void addRows(std::vector<CodeRow> rows);
  bool addCrown(Crown crown);
  // How many of them the selector matches.
  std::size_t countMatching(const std::vector<ContextId>& contexts) const;
  // Whether a digest's contexts are all of those that match, of which there are that many.
  bool areTheMatching(std::string_view contexts, std::size_t matching) const;

 private:
  class Walker;

  ScanPart(Scan& scan, const Dictionary& names, Selector selector, const PackedFunctions* packed);

  ContextId grouped(ContextId id);
  FunctionId imported(FunctionId function);
  FunctionId projected(FunctionId function);
  void project(std::span<CodeRow> rows);
  void addToProjection(std::span<CodeRow> rows);
  template <typename Record>
  void addGrouped(Record record);
  void limitMemory(std::size_t more = 0);

  Scan& scan_;
  Projection* const projection_;
  const Dictionary& names_;
  const PackedFunctions* const packed_;
  Selector selector_;
  const Matcher matcher_;
  // Under the scan's mutex.
  Importer imported_;
  std::vector<FunctionId> importedPacked_;
  std::vector<ContextId> grouped_;
  // The projection's ids. The functions are under its mutex.
  std::vector<FunctionId> functions_;
  std::vector<OpcodeId> opcodes_;
  std::vector<ContextId> contexts_;
  Function unpacked_;  // under that mutex too
  RowChoice choice_;
  std::size_t depth_ = SIZE_MAX;
};

}  // namespace hotframe
