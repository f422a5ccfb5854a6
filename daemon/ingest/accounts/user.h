// One local user's share of the daemon. Anyone can write to the agent socket, so each thing that
// can run out has a limit for each user, well below the limit for all of them.
#pragma once

#include <chrono>
#include <cstdint>
#include <set>

#include "daemon/profile/profile.h"

namespace hotframe {

// What a user may still add to the store, in estimated bytes. It refills at the hourly quota.
class Allowance {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  // A distinct sample or a step of a kept request. A new name costs its size.
  static constexpr std::uint64_t kRecordCost = 8;
  // A block says in a few bits which call a frame is.
  static constexpr std::uint64_t kFrameCost = 1;
  // How much of an hour's quota can be saved up.
  static constexpr double kBurst = 0.2;

  // A quota of 0 is no limit.
  bool isLeft(std::uint64_t hourlyQuota, Instant now);
  void spend(std::uint64_t cost) { spent_ += static_cast<double>(cost); }

 private:
  double spent_ = 0;
  Instant updated_;
};

struct User {
  static constexpr std::size_t kMaxConnections = 12'288;
  static constexpr std::size_t kMaxHeldBytes = std::size_t{32} << 20;
  static constexpr std::size_t kMaxDictionaryBytes = std::size_t{256} << 20;
  static constexpr std::size_t kMaxWaitingSamples = 250'000;
  static constexpr std::size_t kMaxKeeps = 1000;  // in a window of requests

  // Counts a request that its program wants kept. False if there have been too many.
  bool mayKeep(Time now);

  std::size_t connections = 0;
  std::size_t rings = 0;
  std::size_t heldBytes = 0;        // in unfinished messages
  std::size_t dictionaryBytes = 0;  // what it has added to the shared dictionary
  std::size_t stackBytes = 0;       // the part of that which is stacks
  std::size_t timelineSteps = 0;    // of unfinished requests
  std::size_t waitingSamples = 0;   // of the same
  std::size_t openRecords = 0;      // in the open segment
  std::set<Measure> measures;
  Allowance allowance;
  std::int64_t windowOfKeeps = 0;
  std::size_t keeps = 0;
};

}  // namespace hotframe
