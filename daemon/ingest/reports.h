// What ingest can tell about the agents that are connected right now.
#pragma once

#include <optional>

#include "daemon/os/counters.h"
#include "daemon/profile/profile.h"

namespace hotframe {

struct AgentInfo {
  std::uint32_t pid = 0;
  std::uint32_t uid = 0;
  std::string service;  // the last that it named
  std::string agentVersion;
  std::string runtime;  // "php 8.2.37"
  std::string serverApi;
  Duration configuredInterval{};
  Duration interval{};
  Duration agentCpu{};
};

// A process whose agent is sampling, or was until a moment ago.
struct SampledProcess {
  std::uint32_t pid = 0;  // in our namespace
  std::chrono::steady_clock::time_point connected;
  std::chrono::steady_clock::time_point until = std::chrono::steady_clock::time_point::max();
};

struct ObjectCensus {
  struct Class {
    std::string name;
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
  };
  std::vector<Class> classes;
  bool isEstimate = false;
};

// What an agent is asked for.
enum class Inspected { kLeaves, kStacks, kStacksAndObjects };

struct ThreadReport {
  std::uint32_t thread = 0;
  bool idle = false;
  ThreadState state{};
  std::string service;
  std::string route;
  std::string requestId;  // empty outside a request
  std::string method;
  Duration age{};
  std::vector<std::pair<Function, std::uint32_t>> frames;  // with lines, leaf first
  std::uint64_t memoryBytes = 0;
  std::optional<ObjectCensus> objects;
};

struct ProcessReport {
  AgentInfo agent;
  // None if the process did not answer.
  std::optional<std::vector<ThreadReport>> threads;
};

// Processes that cannot be sampled, for one reason.
struct Refusal {
  std::string reason;
  std::uint64_t processes = 0;
  AgentInfo last;
  Second lastSeen;
};

struct IngestStatus {
  std::vector<AgentInfo> agents;
  std::vector<Refusal> refusals;
  Counters counters;
  // Why the last segment could not be stored, or empty.
  std::string storeError;
};

}  // namespace hotframe
