// PHP has one peak for the whole script. For a job's own, the agent lowers it as the job begins,
// and raises it again whenever the program asks and when the job ends.
#pragma once

#include "agent/php/memory/php_heap.h"

namespace hotframe::php {

class JobPeak {
 public:
  // Once all extensions have started.
  static void wrapBuiltIns() noexcept;

  void lower(HeapHead& head) noexcept;
  void restore() noexcept;

 private:
  HeapHead* lowered_ = nullptr;
  std::size_t hidden_ = 0;
};

}  // namespace hotframe::php
