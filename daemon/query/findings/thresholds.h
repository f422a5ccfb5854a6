// Every figure that decides whether something is a finding. Each is a least value, which is
// reached by being equal. Times are seconds, and leave out waiting for a core wherever they are a
// route's. rules.cc puts the same into sentences.
#pragma once

#include <vector>

#include "daemon/query/findings/answers.h"

namespace hotframe {
namespace thresholds {

// So much of the time before a range is read, to tell what has changed.
inline constexpr double kLookBack = 3600;

// Of a route, for any finding about the time that its requests take.
inline constexpr double kRequests = 3;

inline constexpr struct {
  double share = 0.02;
  double count = 5;
  double shareOfFew = 0.5;  // which makes up for a lower count
} kFailing;

inline constexpr struct {
  double count = 10;
  double steps = 2;    // in which it was seen, since one request may raise any number
  double missed = 20;  // how many the earlier requests would have had at its present rate
} kNewError;

inline constexpr struct {
  double requests = 20;  // on each side
  double rise = 0.25;
  double seconds = 0.005;
  // Of the rise: what diff must be sure of, and what both the start and the end of the new side
  // must have.
  double lastingRise = 0.1;
  // The part of the change that a function must have to be named.
  double blame = 1.0 / 3;
  // If diff is sure only of that function: the factor by which its share of the route has grown.
  double concentration = 1.5;
} kSlower;

// Fewer requests to a release may only warm it up, or be a straggler's and no rollback.
inline constexpr double kRequestsOfTraffic = 20;

inline constexpr struct {
  double jobs = 5;
  double bytes = 8e6;        // in all the route's jobs
  double shareKept = 0.5;    // of those, which the service's other jobs did not free
  double shareOfMean = 0.1;  // by which most of the kept jobs grew
  // Of pairs of kept jobs in one process: how many there are, in how many of them the later one has
  // the higher peak, and by how much at most.
  double pairs = 10;
  double shareOfPairs = 0.9;
  double bytesInOneProcess = 4e6;
  // For a service that has no requests: in each process, from its first quarter to its last.
  double seconds = 300;
  double bytesOfScript = 50e6;
  double shareInEachQuarter = 0.1;
} kGrowing;

inline constexpr struct {
  double times = 20;
  double seconds = 0.005;
  double share = 0.1;
} kRepeated;

// Each share is of the route's time.
struct SlowCall {
  double calls = 3;
  double seconds = 0;
  double share = 0.2;
};
inline constexpr SlowCall kSlowQuery{.seconds = 0.03};
inline constexpr SlowCall kSlowHost{.seconds = 0.1};

struct Costly {
  double samples = 0;
  double seconds = 0;  // a request
  double share = 0;
};
inline constexpr Costly kPackage{20, 0.01, 0.3};
inline constexpr Costly kHotCode{10, 0.01, 0.5};
inline constexpr Costly kSleep{10, 0.04, 0.5};

inline constexpr struct {
  double seconds = 5;
  double shareOfWanted = 0.25;  // of the time on a core or waiting for one
  double shareOfAll = 0.1;
} kCores;

}  // namespace thresholds

// One for each kind of finding.
std::vector<FindingRule> findingRules();

}  // namespace hotframe
