// A queue that serves its users in turn, so that one with many entries waits behind its own.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

namespace hotframe {

template <typename Entry>
class Turns {
 public:
  bool empty() const { return waiting_.empty(); }
  void push(std::uint32_t user, Entry entry) { waiting_[user].push_back(std::move(entry)); }

  // Not if it is empty.
  Entry pop() {
    auto next = waiting_.upper_bound(last_);
    next = next == waiting_.end() ? waiting_.begin() : next;
    last_ = next->first;
    Entry entry = std::move(next->second.front());
    next->second.pop_front();
    if (next->second.empty()) {
      waiting_.erase(next);
    }
    return entry;
  }

 private:
  std::map<std::uint32_t, std::deque<Entry>> waiting_;
  std::uint32_t last_ = 0;
};

}  // namespace hotframe
