#include "tests/fuzz/target.h"

#include <array>
#include <stdexcept>

namespace hotframe::fuzz {

std::span<const Target> targets() {
  static const std::array kTargets{
      agentTarget(),   batchTarget(),     blocksTarget(), callTarget(),      foldedTarget(),
      jitdumpTarget(), namesTarget(),     otlpTarget(),   perfEventTarget(), perfMapTarget(),
      pprofTarget(),   recordingTarget(), storeTarget(),  timeTarget()};
  return kTargets;
}

void insist(bool condition, const char* promise) {
  if (!condition) {
    throw std::logic_error(std::string("this does not hold: ") + promise);
  }
}

}  // namespace hotframe::fuzz
