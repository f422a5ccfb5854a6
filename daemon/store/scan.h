// Answers a Source's questions by going through segments or blocks one at a time, for the sources
// that have no database to do it.
#pragma once

#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"
#include "daemon/store/function_block.h"
#include "daemon/store/source.h"

namespace hotframe {

struct QueryLimitError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Scan {
 public:
  virtual ~Scan() = default;

  // A damaged segment makes the result partial. These throw if the result grows too large.
  void read(std::string_view segment);
  void add(const Profile& profile);

  // For records that share their names, which must stay in place. After the names have been given
  // other stacks, call `useStacks`.
  virtual void useNames(const Dictionary& names);
  virtual void useStacks();
  virtual void addRecords(const Records& records) = 0;

  void setRange(Second since, Second until);
  void markPartial() { partial_ = true; }
  virtual Selection finish() = 0;

 protected:
  Scan(Selector selector, std::size_t maxBytes)
      : selector_(std::move(selector)), maxBytes_(maxBytes) {}
  void limitMemory(std::size_t recordBytes) const;

  Selector selector_;
  std::size_t maxBytes_;
  const Dictionary* names_ = nullptr;
  std::unique_ptr<Matcher> matcher_;
  Interner interner_;
  std::unique_ptr<Importer> importer_;
  bool partial_ = false;
};

class AggregateScan : public Scan {
 public:
  AggregateScan(const Selector& selector, Grouping grouping,
                std::size_t maxBytes = QueryLimits{}.bytes)
      : Scan(selector, maxBytes), grouping_(grouping) {}

  void addRecords(const Records& records) override;
  Selection finish() override;

  // The two halves of `addRecords` for samples with whole stacks, so that blocks can be added up in
  // between. The first leaves of a block what is chosen, and blanks what is not kept apart. The
  // second takes samples of the names' stacks.
  void choose(StackedSamples& block);
  void addChosen(const std::vector<Sample>& samples);

 protected:
  virtual void addSamples(const std::vector<Sample>& samples);
  template <typename Record>
  void addGrouped(Record record);

  Tally tally_;

 private:
  Second grouped(Second time) const;
  StackId importInnermost(StackId stack);

  Grouping grouping_;
  std::vector<FunctionId> innermost_;
};

class FunctionScan final : public AggregateScan {
 public:
  explicit FunctionScan(const Selector& selector, std::size_t maxBytes = QueryLimits{}.bytes)
      : AggregateScan(selector, {}, maxBytes) {}

  void useNames(const Dictionary& names) override;
  // In place of the stacks. The samples are then added without theirs. Blocks that share their
  // names are added up first, and `endBlocks` follows the last of them.
  void addBlock(const FunctionBlock& block);
  void endBlocks();
  FunctionTimes finishTimes();

 private:
  void addSamples(const std::vector<Sample>& samples) override;

  std::vector<FunctionId> namesakes_;
  FunctionSums pending_{0};          // by the names' ids
  std::vector<FunctionTime> times_;  // by the interner's ids
};

class RequestScan final : public Scan {
 public:
  explicit RequestScan(const RequestSearch& search, std::size_t maxBytes = QueryLimits{}.bytes)
      : Scan(search.selector, maxBytes), search_(search) {}

  void addRecords(const Records& records) override;
  // What a request has to take to be among those found.
  Duration threshold() const;
  bool wants(Second end, ContextId context) const { return matcher_->matches(end, context); }
  Selection finish() override;

 private:
  const RequestSearch& search_;
  std::vector<Request> requests_;  // a heap, with the fastest on top
  std::size_t steps_ = 0;
};

}  // namespace hotframe
