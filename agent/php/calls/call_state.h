// What one PHP thread knows for counting calls. It outlives requests, samplers and a fork.
#pragma once

#include <vector>

#include "agent/php/calls/handles.h"
#include "agent/php/calls/loop_finder.h"

namespace hotframe::php {

// One request of a curl_multi.
struct Transfer {
  std::uint32_t handle;  // of its object
  agent::CallSite site;
  bool isCounted = false;
  bool isRunning = true;
  double age = 0;  // in seconds, as curl last told it
};

struct Transfers {
  std::vector<Transfer> open;
  agent::Nanos unshared{};  // waited, and not yet divided between them
};

struct CallState {
  std::uint32_t request = 0;
  Handles<Handle> handles;
  Handles<Transfers> transfers;
  OwnCode ownCode;
  LoopFinder loops;
};

// Null in a request that is not profiled, or if there is no memory for it.
CallState* callState() noexcept;

}  // namespace hotframe::php
