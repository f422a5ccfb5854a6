// Reads from one hour's file what a question needs, and hands it to the question's scan.
#pragma once

#include <functional>

#include "daemon/store/hour_file.h"
#include "daemon/store/scan.h"

namespace hotframe {

class HourVisit {
 public:
  // `checkTime` is called between blocks, and may throw.
  HourVisit(const SQLite::Database& database, Scan& scan, const Selector& selector,
            std::function<void()> checkTime);

  const HourState& state() const { return state_; }

  // The contexts, and with `code` also the functions and opcodes.
  void loadNames(bool code);
  void readTotals(bool contexts, bool samples, std::chrono::seconds step);
  void readStacks(std::chrono::seconds step);
  void sumStacks(AggregateScan& scan, std::chrono::seconds step, std::size_t maxBytes);
  void readFunctions(FunctionScan& scan);
  void readRequests(RequestScan& scan, const RequestSearch& search);

 private:
  using Use = std::function<void(const Block&, const std::string&)>;

  void skipIfDamaged(const std::function<void()>& use);
  void decodeStacks(std::chrono::seconds step, const std::function<void(StackedSamples&)>& use);
  void read(BlockKind kind, std::chrono::seconds step, const Use& use);
  void read(const std::vector<Block>& blocks, std::chrono::seconds step, const Use& use);

  const SQLite::Database& database_;
  HourReader reader_;
  HourState state_;
  Scan& scan_;
  const Selector& selector_;
  std::function<void()> checkTime_;
  Second since_;
  Second until_;
  Dictionary names_;
};

}  // namespace hotframe
