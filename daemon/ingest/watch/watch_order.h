// What "hotframe watch" asks of ingest, and what comes of it.
#pragma once

#include "daemon/store/selector.h"

namespace hotframe {

struct WatchOrder {
  static constexpr std::size_t kMaxCount = 1000;
  static constexpr std::chrono::hours kLongest{1};

  Selector selector;  // its service and its route
  std::string id;     // of the request or its trace; empty for any
  std::size_t count = 0;
  Duration length{};
};

struct WatchProgress {
  std::uint64_t number = 0;
  std::size_t taken = 0;
  std::size_t wanted = 0;
  // It stays so after its end, while requests that began in its time may yet arrive.
  bool isOn = false;
  // It has ended for want of memory.
  bool isFull = false;
  std::size_t coarse = 0;  // those taken that were sampled only as usual
  Selector selector;
  Time began;
  std::optional<Time> ended;
};

}  // namespace hotframe
