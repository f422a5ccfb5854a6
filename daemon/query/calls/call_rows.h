// Adds up stacks that end in a call, by that call.
#pragma once

#include "daemon/profile/calls.h"
#include "daemon/query/answers.h"

namespace hotframe {

// None for the root's caller.
std::optional<CodePlace> placeOf(const Dictionary& dictionary, StackId stack);

// Without its amounts. The stack is a caller if there is one, a built-in function and a marker.
CallRow describeCall(const Dictionary& dictionary, StackId stack);

// These two have the amounts, and the route if the sample has a context. The first is for a sample
// of a kind's time, and the second for one of repeated calls.
CallRow totalOfCalls(const Dictionary& dictionary, const Sample& sample);
CallRow repeatOfCalls(const Dictionary& dictionary, const Sample& sample);

class CallRows {
 public:
  // Rows are kept apart by their call, and by the route and the loop that `row` has.
  void add(const CallRow& row);
  // Only for a call that it has a row for.
  void addErrors(const CallRow& call, std::uint64_t errors);
  void noteRepeats(const CallRow& call, std::uint64_t inOneRequest);

  // Longest first. Each has the caller that made most of its calls.
  std::vector<CallRow> take();

 private:
  struct Sums {
    CallRow row;
    std::map<std::optional<CodePlace>, std::uint64_t> callers;
  };
  using Key = std::pair<std::array<std::string, 6>, std::optional<CodePlace>>;
  static Key keyOf(const CallRow& row);

  std::map<Key, Sums> rows_;
};

}  // namespace hotframe
