// Copies out of a dictionary what some records use. What differs there differs here, so unlike
// importing it looks nothing up.
#include "daemon/profile/interner.h"

namespace hotframe {
namespace {

template <typename Id, typename Entry>
class Extractor {
 public:
  Extractor(const Table<Id, Entry>& from, Table<Id, Entry>& to)
      : from_(from), to_(to), ids_(from.size()) {}

  void rewrite(Id& id) {
    auto& copy = ids_[indexOf(id)];
    if (copy == Id{} && id != Id{}) {
      copy = to_.add(from_[id]);
    }
    id = copy;
  }

 private:
  const Table<Id, Entry>& from_;
  Table<Id, Entry>& to_;
  std::vector<Id> ids_;
};

}  // namespace

Profile extract(const Dictionary& dictionary, Records records, std::size_t expectedFrames) {
  Dictionary used;
  used.stacks.reserve(expectedFrames);
  Extractor functions(dictionary.functions, used.functions);
  Extractor opcodes(dictionary.opcodes, used.opcodes);
  Extractor contexts(dictionary.contexts, used.contexts);
  StackCopies stacks(dictionary.stacks);
  const auto copyStack = [&](StackId& stack) {
    stack = stacks.copy(stack, [&](Frame frame) {
      functions.rewrite(frame.function);
      return used.stacks.add(frame);
    });
  };
  for (auto& sample : records.samples) {
    contexts.rewrite(sample.context);
    copyStack(sample.stack);
    opcodes.rewrite(sample.opcode);
  }
  for (auto& loss : records.losses) {
    contexts.rewrite(loss.context);
  }
  for (auto& total : records.requestTotals) {
    contexts.rewrite(total.context);
  }
  for (auto& speed : records.speeds) {
    contexts.rewrite(speed.context);
  }
  for (auto& request : records.requests) {
    contexts.rewrite(request.context);
    for (auto& step : request.steps) {
      copyStack(step.stack);
    }
  }
  return {std::move(used), std::move(records)};
}

}  // namespace hotframe
