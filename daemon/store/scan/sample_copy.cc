#include "daemon/store/scan/sample_copy.h"

namespace hotframe {

void SampleCopy::add(Path path, std::size_t kept, Sample sample) {
  if (grouping_.stacks && (kept != std::exchange(depth_, path.size()) || kept != path.size())) {
    if (grouping_.innermost > 0) {
      last_ = innermostOf(path);
    } else {
      open_.resize(kept + 1);
      for (const auto site : path.subspan(kept)) {
        auto frame = sites_[site];
        frame.caller = open_.back();
        open_.push_back(whole_.add(frame));
      }
      last_ = open_.back();
    }
  }
  sample.time = grouping_.stepOf(sample.time);
  sample.context = grouping_.contexts ? sample.context : ContextId{};
  sample.stack = last_;
  sample.opcode = grouping_.stacks && (grouping_.innermost == 0 || grouping_.opcodes)
                      ? sample.opcode
                      : OpcodeId{};
  auto& pending = pending_[indexOf(sample.state)];
  if (pending && pending->key() == sample.key()) {
    pending->add(sample);
  } else if (const auto done = std::exchange(pending, sample)) {
    tally_.add(*done);
  }
}

StackId SampleCopy::innermostOf(Path path) {
  auto first = path.size();
  for (auto left = grouping_.innermost; first > 0 && left > 0;) {
    left -= isProgram(names_.functions[sites_[path[--first]].function].kind) ? 1 : 0;
  }
  StackId stack{};
  for (const auto site : path.subspan(first)) {
    stack = cut_.intern(Frame{stack, sites_[site].function, 0,
                              grouping_.opcodes ? sites_[site].tier : JitTier::kUnknown});
  }
  return stack;
}

std::vector<Sample> SampleCopy::takeSamples() {
  for (auto& pending : pending_) {
    if (const auto done = std::exchange(pending, {})) {
      tally_.add(*done);
    }
  }
  return tally_.take().samples;
}

}  // namespace hotframe
