// One connection's dictionaries of functions and stacks: from the agent's numbers to shared ids.
#pragma once

#include "daemon/profile/interner.h"

namespace hotframe {

namespace wire {
class Batch;
class Function;
}  // namespace wire

class SentStacks {
 public:
  // These two throw ProtocolError. The first comes first.
  void addFunctions(const wire::Batch& batch, Interner& interner);
  void addNodes(const wire::Batch& batch, Interner& interner);
  // Other text that the connection's dictionaries hold counts towards the same limit.
  void countText(std::size_t bytes);

  // By node number.
  const std::vector<StackId>& stacks() const { return stacks_; }
  void rewrite(Importer& importer);

 private:
  void requireTextWithin(std::size_t limit) const;
  void addNode(std::uint32_t parent, std::uint32_t function, std::uint32_t line,
               Interner& interner);

  std::vector<FunctionId> functions_{FunctionId{}};
  std::size_t textBytes_ = 0;
  std::vector<StackId> stacks_{StackId{}};
  std::vector<std::uint16_t> depths_{0};
};

}  // namespace hotframe
