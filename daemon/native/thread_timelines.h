// Each thread's samples in their order, for the exports that show time.
#pragma once

#include <map>

#include "daemon/profile/interner.h"

namespace hotframe {

class ThreadTimelines {
 public:
  // Later threads have no timeline, and later steps count as omitted.
  static constexpr std::size_t kMaxThreads = 1024;
  static constexpr std::size_t kMaxSteps = 500'000;
  // Of their stacks and names. All go into one segment, which has to stay readable.
  static constexpr std::size_t kMaxNameBytes = std::size_t{64} << 20;

  struct Entry {
    std::uint32_t pid;
    std::uint32_t thread;
    ContextId context;
    Step step;
  };

  // The entries refer to the dictionary. A thread's need not be in order.
  void add(const Dictionary& dictionary, const std::vector<Entry>& entries);
  // The last name counts.
  void name(std::uint32_t thread, const std::string& name);
  // A request for each thread, and no samples.
  Profile take();

 private:
  Interner interner_;
  std::map<std::pair<std::uint32_t, ContextId>, Request> threads_;
  std::map<std::uint32_t, std::string> names_;
  std::size_t steps_ = 0;
};

}  // namespace hotframe
