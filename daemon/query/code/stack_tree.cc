#include "daemon/query/code/stack_tree.h"

namespace hotframe {

std::vector<bool> builtInLeaves(const Dictionary& dictionary) {
  std::vector<bool> inProgram(dictionary.stacks.size());
  std::vector<bool> builtIn(dictionary.stacks.size());
  for (std::uint32_t i = 1; i < builtIn.size(); ++i) {
    const auto& frame = dictionary.stacks[StackId{i}];
    const auto kind = dictionary.functions[frame.function].kind;
    inProgram[i] = isProgram(kind) || inProgram[indexOf(frame.caller)];
    builtIn[i] = inProgram[i] && !isProgram(kind) && kind != FunctionKind::kMarker;
  }
  return builtIn;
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
