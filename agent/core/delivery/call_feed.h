// The collector's view of one thread's calls: it turns their entries into parts of batches.
#pragma once

#include "agent/core/calls/call_table.h"
#include "agent/core/delivery/batch_encoder.h"

namespace hotframe::agent {

class CallFeed {
 public:
  // The span that the calls belong to.
  struct Owner {
    const std::string& context;  // encoded
    std::string_view root;
    std::uint64_t request;
    bool mayBeRenamed;
  };

  explicit CallFeed(ring::Calls& memory) : memory_(memory), table_(memory.open) {}

  CallTable& table() { return table_; }
  bool hasBacklog() const { return !table_.empty() || table_.hasUnnamed(); }
  // The root has changed.
  void forgetFunctions() { numbers_.forget(); }

  // Those of a kCalls event. They last until the next call.
  CallTable::Entries entriesOf(const ring::Event& event);
  // Without an encoder, they are only counted by kind.
  void deliver(BatchEncoder* encoder, const Owner& owner, CallTable::Entries entries,
               std::uint32_t generation);
  void deliverUnnamed(BatchEncoder& encoder, const std::string& context);
  void bequeathUnnamed(CallFeed& heir);

 private:
  ring::Calls& memory_;
  CallTable table_;
  std::uint32_t generation_ = 0;  // that `numbers_` are of
  BatchEncoder::FunctionNumbers numbers_;
  std::vector<ring::CallEntry> aligned_;
};

}  // namespace hotframe::agent
