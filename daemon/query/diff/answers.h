// The answer of a comparison, and the measures of its two sides, which are all that it needs. So a
// side from a file can be compared with one from a daemon.
#pragma once

#include "daemon/query/answers.h"

namespace hotframe {

struct Latency {
  std::uint64_t requests = 0;
  std::uint64_t errors = 0;
  double p50Seconds = 0;
  double p95Seconds = 0;
  double p99Seconds = 0;
};

// One function's self time or one route's time, as sums over a side.
struct RowSums {
  std::string name;
  std::string file;
  std::uint32_t line = 0;
  std::string service;

  double cpuSeconds = 0;
  double otherSeconds = 0;
  std::uint64_t ticks = 0;  // none if the times are exact

  // Variances of the sum. The least that the requests' differences add to that of sampling:
  double clusterVariance = 0;
  // And those seen between the batches, given each batch's requests, and given its total time:
  double varianceByRequests = 0;
  double varianceByTotal = 0;
  std::uint32_t batches = 0;
  double runVariance = 0;  // that seen between the runs
  // It is scaled up from a subset of the range, and the ticks are those of the subset.
  bool isEstimate = false;

  // What a closure is known by when its line has moved, and generated code when its hash changes.
  std::string caller;
  std::string callee;
  std::uint32_t hottestLine = 0;

  std::vector<Callee> inside;
  std::optional<Latency> latency;
};

struct SideTotals {
  std::string selector;
  std::optional<double> since;
  std::optional<double> until;
  std::uint64_t samples = 0;
  std::uint64_t requests = 0;
  double totalSeconds = 0;
  double lostSeconds = 0;
  StateSeconds states;
  std::uint64_t errors = 0;
  // The machine's, if it was measured for nearly all of the CPU time.
  std::optional<double> speed;
  double speedError = 0;  // the standard error, as a part of the speed
  double speedSince = 0;  // the first and the last second in which it was measured
  double speedUntil = 0;
  // How often the command was run, and the variance of the compared total that the runs show.
  std::uint64_t runs = 1;
  double runVariance = 0;

  // A comparison sets these.
  double comparedSeconds = 0;  // the rows' total
  // Per request: the services that were compared, with their requests, and the time outside those.
  std::map<std::string, std::uint64_t> serviceRequests;
  double leftOutSeconds = 0;
};

struct CallCount {
  std::string kind;
  std::string name;
  std::uint64_t count = 0;
};

// Of one route, or of a whole run that has no requests.
struct RouteCalls {
  std::string route;
  std::string method;
  std::uint64_t requests = 0;
  std::vector<CallCount> counts;
};

// All of a side's time, or the time in one service's requests.
struct MeasuredTime {
  SideTotals totals;
  std::vector<RowSums> measures;
  std::vector<RouteCalls> calls;
  // Only of a service:
  std::string service;
  std::vector<RowSums> routes;
};

struct SideAnswer : Answer, MeasuredTime {
  std::string unit = "seconds";
  std::vector<MeasuredTime> services;  // those that have requests
  std::vector<ErrorRow> errors;
  bool isLevel = false;
};

struct DiffRow {
  std::string name;
  std::string file;
  std::uint32_t line = 0;
  std::string service;
  std::string baseName;
  std::string verdict;  // slower, faster, noise, or of a route failing, added or removed
  double baseSeconds = 0;
  double newSeconds = 0;
  // At the base's machine speed.
  double changeSeconds = 0;
  double lowSeconds = 0;
  double highSeconds = 0;
  double share = 0;  // the change as a part of the base's total
  bool over = false;
  std::string inside;
  std::optional<Latency> baseLatency;
  std::optional<Latency> newLatency;
};

// Requests that fail more often than they did. Without a service, it is about all of them.
struct FailureRise {
  std::string service;
  std::string route;
  std::uint64_t baseRequests = 0;
  std::uint64_t baseErrors = 0;
  std::uint64_t newRequests = 0;
  std::uint64_t newErrors = 0;
};

// A route makes more or fewer calls of one kind than it did.
struct ErrorRise {
  ErrorPlace error;
  std::uint64_t baseCount = 0;
  std::uint64_t newCount = 0;
  double expectedCount = 0;  // on the new side, at the base's rate
  std::uint64_t uncaught = 0;
  RouteCount route;  // that has most of them
};

struct CallChange {
  std::string service;
  std::string route;
  std::string kind;
  std::string name;  // of the call that changed most
  double basePerRequest = 0;
  double newPerRequest = 0;
  bool perRequest = true;  // or else those are the counts of whole runs
};

struct Headline {
  std::string kind;  // failures, calls, total, speed or waiting
  std::string text;
};

struct DiffAnswer : Answer {
  std::string unit = "seconds";
  std::string by;
  std::string per;
  SideTotals base;
  SideTotals next;
  double speed = 1;  // the factor in the new side's CPU time that is put down to the machine
  std::vector<FailureRise> failures;
  std::vector<CallChange> callChanges;  // the largest rise first
  std::vector<ErrorRise> errorRises;
  std::optional<DiffRow> total;  // none if shares are compared
  std::vector<Headline> headlines;
  std::vector<std::string> remarks;
  std::string gate;  // passed, failed or undecided, if there is a limit
  std::string gateReason;
  bool failed = false;
  std::uint64_t changeCount = 0;  // before the limit
  std::uint64_t noiseCount = 0;
  std::vector<DiffRow> rows;
};

}  // namespace hotframe
