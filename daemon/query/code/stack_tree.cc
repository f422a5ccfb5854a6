#include "daemon/query/code/stack_tree.h"

namespace hotframe {

StackId blamedFrame(const Dictionary& dictionary, StackId stack) {
  StackId marker{};
  for (auto at = stack; at != StackId{}; at = dictionary.stacks[at].caller) {
    const auto kind = dictionary.leaf(at).kind;
    if (isProgram(kind)) {
      return marker != StackId{} ? marker : at;
    }
    marker = marker == StackId{} && kind == FunctionKind::kMarker ? at : marker;
  }
  return stack;
}

const Function& insideOf(const Dictionary& dictionary, StackId stack) {
  auto above = stack;
  while (isMachineCode(dictionary.leaf(above).kind)) {
    above = dictionary.stacks[above].caller;
  }
  const auto kind = dictionary.leaf(above).kind;
  return dictionary.leaf(kind == FunctionKind::kInternal || kind == FunctionKind::kMarker ? above
                                                                                          : stack);
}

}  // namespace hotframe
