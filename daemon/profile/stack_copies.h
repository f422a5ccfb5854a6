// Which stack of one dictionary has become which in another.
#pragma once

#include "daemon/profile/dictionary.h"

namespace hotframe {

class StackCopies {
 public:
  explicit StackCopies(const Stacks& from) : from_(from), copies_(from.size()) {}

  // `add` gets each frame that has no copy yet, root first and with its caller's copy as its
  // caller, and returns the id of its own.
  StackId copy(StackId id, const auto& add) {
    for (; id != StackId{} && copies_[indexOf(id)] == StackId{}; id = from_[id].caller) {
      missing_.push_back(id);
    }
    auto copied = copies_[indexOf(id)];
    for (; !missing_.empty(); missing_.pop_back()) {
      auto frame = from_[missing_.back()];
      frame.caller = copied;
      copied = copies_[indexOf(missing_.back())] = add(frame);
    }
    return copied;
  }

  void forget() { copies_.assign(from_.size(), StackId{}); }

 private:
  const Stacks& from_;
  std::vector<StackId> copies_;
  std::vector<StackId> missing_;
};

}  // namespace hotframe
