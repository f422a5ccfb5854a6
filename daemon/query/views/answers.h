// The answers that the web page draws. The large ones are in columns: lists of equal length.
#pragma once

#include <array>

#include "daemon/query/answers.h"

namespace hotframe {

struct FlameFunctions {
  std::vector<std::string> name;
  std::vector<std::string> file;
  std::vector<std::uint32_t> line;
  std::vector<std::string> category;
  std::vector<std::string> package;  // empty for what is not the program's code, or has no file
  std::vector<std::int64_t> self;
  std::vector<std::int64_t> total;
};

// The call tree. Each call comes straight before those inside it.
struct FlameCalls {
  std::vector<std::uint32_t> depth;
  std::vector<std::uint32_t> function;
  std::vector<std::int64_t> self;
};

struct FlameAnswer : Answer {
  std::string unit;
  double quantum = 0;  // how much of the unit a weight of 1 is
  double lostSeconds = 0;
  std::uint64_t samples = 0;
  std::uint64_t requests = 0;
  FlameFunctions functions;
  FlameCalls calls;
  std::vector<std::uint32_t> jitCalls;  // the positions of those that mostly ran generated code
  bool isCut = false;                   // so that asking for a part of it shows more
  std::uint64_t mergedCalls = 0;        // at least so many are not listed
  double missingAtMost = 0;             // no call that is not listed weighs more
  // The range in Unix seconds, for asking about the same samples again.
  std::optional<double> since;
  double until = 0;
};

struct FlameDiff {
  std::string diff;                   // its JSON, with every function that has time, noise too
  std::array<FlameAnswer, 2> flames;  // base and new, each scaled as the diff's rows are
};

// The answer of `diff`, with two more members.
std::string toJson(FlameDiff answer);

struct ActivitySteps {
  std::vector<double> cpu;
  std::vector<double> blocked;
  std::vector<double> runnable;
  std::vector<double> lost;
  std::vector<std::uint64_t> requests;
  std::vector<std::uint64_t> failed;
  // None in a step in which no request ended.
  std::vector<std::optional<double>> p50Seconds;
  std::vector<std::optional<double>> p95Seconds;
  std::vector<std::optional<double>> p99Seconds;
  std::vector<std::optional<std::uint64_t>> peakMemoryBytes;
};

struct RequestSummary {
  std::uint64_t requests = 0;
  std::uint64_t failed = 0;
  double p50Seconds = 0;
  double p95Seconds = 0;
  double p99Seconds = 0;
  std::uint64_t peakMemoryBytes = 0;
};

struct ActivityAnswer : Answer {
  std::string unit;
  // The steps then add up to the range's mean.
  bool isLevel = false;
  std::int64_t start = 0;
  std::int64_t stepSeconds = 1;
  ActivitySteps steps;
  std::vector<LossRow> losses;
  RequestSummary whole;
  // The part of the range that has data, which may begin and end inside a step.
  double since = 0;
  double until = 0;
};

// All the chosen requests of one host. So it has no service, route or method.
struct HostTotal : RouteRow {
  std::string host;
};

struct HostTotalsAnswer : Answer {
  std::uint64_t rowCount = 0;  // before the limit
  std::vector<HostTotal> rows;
};

struct Choice {
  std::string value;
  double amount = 0;
};

struct ChoicesAnswer : Answer {
  std::vector<Choice> services;
  std::vector<Choice> routes;
  std::map<std::string, std::vector<Choice>> labels;
  std::vector<std::string> measures;
};

// What "hotframe web" tells the page when it serves a file.
struct PageSetup : Answer {
  std::string file;
  // Only of another tool's file: the sample type that is shown at first, and all that it has.
  std::string measure;
  std::vector<std::string> measures;
};

}  // namespace hotframe
