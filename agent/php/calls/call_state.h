// What one PHP thread knows for counting calls. It outlives requests, samplers and a fork.
#pragma once

#include <vector>

#include "agent/core/calls/spelt_names.h"
#include "agent/php/calls/handles.h"
#include "agent/php/calls/literals.h"
#include "agent/php/calls/loop_finder.h"
#include "agent/php/calls/program_text.h"

namespace hotframe::php {

// One request of a curl_multi.
struct Transfer {
  std::uint32_t handle;  // of its object
  agent::CallSite site;
  std::string request;  // with its server, as when the site was made
  bool isCounted = false;
  bool isRunning = true;
  double age = 0;  // in seconds, as curl last told it
};

struct Transfers {
  std::vector<Transfer> open;
  agent::Nanos unshared{};  // waited, and not yet divided between them
};

// Equal commands in a Redis pipeline, which have yet to be sent.
struct Queued {
  agent::CallSite site;
  agent::CallAmount amount;
};

// A mysqli_result whose rows are still with the server.
struct Unbuffered {
  std::uint32_t handle;
  std::uint32_t request;
  agent::CallSite site;
};

// Between a function that was given a URL and the stream wrapper that opens it.
struct UrlOpening {
  const void* frame = nullptr;  // the function's, until the wrapper has run
  bool hadErrorStatus = false;
};

struct CallState {
  std::uint32_t request = 0;
  std::vector<Unbuffered> unbuffered;
  UrlOpening opening;
  Handles<Handle> handles;
  Handles<Transfers> transfers;
  Handles<std::vector<Queued>> pipelines;
  OwnCode ownCode;
  LoopFinder loops;
  agent::PathWords pathWords{gatherLiterals};
  agent::SpeltNames names{readProgramText};
  LoadedScripts scripts;
};

// Null in a request that is not profiled, or if there is no memory for it.
CallState* callState() noexcept;
// For work that another extension does as it starts a request, before it is the agent's turn.
void startRequestEarly() noexcept;

}  // namespace hotframe::php
