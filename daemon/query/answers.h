// The answers to questions about stored samples and requests.
#pragma once

#include <array>
#include <tuple>

#include "daemon/query/answer.h"

namespace hotframe {

struct StateSeconds {
  double cpu = 0;
  double blocked = 0;
  double runnable = 0;
};

struct Callee {
  std::string name;
  double selfSeconds = 0;
};

struct LossRow {
  std::string cause;
  std::string meaning;
  double seconds = 0;
  std::uint64_t requests = 0;
};

// What a package causes outside its own code.
struct CausedSeconds {
  double libraries = 0;
  double sql = 0;
  double http = 0;
  double cache = 0;
};

struct TopRow {
  std::string name;
  std::string file;
  std::uint32_t line = 0;
  std::string opcode;
  double selfSeconds = 0;
  double totalSeconds = 0;
  std::optional<double> selfMsPerRequest;
  std::optional<double> totalMsPerRequest;
  // The part of the self time that was in internal functions and markers, largest first.
  std::vector<Callee> inside;
  // Only of a package.
  std::optional<std::string> kind;
  std::optional<CausedSeconds> caused;
  // Only of memory: the number of blocks that the bytes are in.
  std::optional<double> selfBlocks;
  std::optional<double> totalBlocks;
};

struct TopAnswer : Answer {
  std::string by;
  double totalSeconds = 0;
  double lostSeconds = 0;
  std::uint64_t samples = 0;
  std::uint64_t requests = 0;
  StateSeconds states;
  std::uint64_t rowCount = 0;  // before the limit
  std::vector<TopRow> rows;
  std::string unit = "seconds";
};

struct CodePlace {
  std::string name;
  std::string file;
  std::uint32_t line = 0;

  bool operator==(const CodePlace&) const = default;
  bool operator<(const CodePlace& other) const {
    return std::tie(name, file, line) < std::tie(other.name, other.file, other.line);
  }
};

struct CallRow {
  std::string kind;
  std::string target;
  std::string name;
  std::uint64_t calls = 0;
  std::uint64_t errors = 0;
  double totalSeconds = 0;
  std::uint64_t mostPerRequest = 0;
  std::optional<CodePlace> caller;
  // Only of a repeated call: where, and in how many requests.
  std::string service;
  std::string route;
  std::string method;
  std::optional<CodePlace> loop;
  std::uint64_t requests = 0;
};

struct CallsAnswer : Answer {
  std::uint64_t requests = 0;
  std::uint64_t calls = 0;
  double totalSeconds = 0;
  double lostSeconds = 0;
  std::uint64_t rowCount = 0;  // before the limit
  std::vector<CallRow> rows;
};

struct ErrorPlace {
  std::string kind;
  std::string name;   // its class or level
  std::string cause;  // "out_of_memory" or "timeout", for such a fatal error
  std::string function;
  std::string file;
  std::uint32_t line = 0;

  bool operator<(const ErrorPlace& other) const {
    return std::tie(kind, name, cause, function, file, line) <
           std::tie(other.kind, other.name, other.cause, other.function, other.file, other.line);
  }
};

struct RouteCount {
  std::string service;
  std::string route;
  std::string method;
  std::uint64_t count = 0;
};

struct ErrorRow {
  ErrorPlace error;
  std::uint64_t count = 0;
  std::uint64_t uncaught = 0;
  std::vector<RouteCount> routes;
};

struct ErrorsAnswer : Answer {
  std::uint64_t requests = 0;
  std::uint64_t failedRequests = 0;
  std::uint64_t count = 0;
  std::uint64_t lostCount = 0;
  std::uint64_t rowCount = 0;  // before the limit
  std::vector<ErrorRow> rows;
};

struct CallTotal {
  std::uint64_t count = 0;
  double seconds = 0;
};

struct RouteRow {
  std::string service;
  std::string route;
  std::uint64_t requests = 0;
  std::uint64_t errors = 0;
  double wallSeconds = 0;
  StateSeconds states;
  double p50Seconds = 0;
  double p95Seconds = 0;
  double p99Seconds = 0;
  double maxSeconds = 0;
  std::uint64_t peakMemoryBytes = 0;
  std::optional<double> matchingSeconds;
  std::string method;
  std::array<CallTotal, 3> calls;  // sql, http, cache
  double memoryGrowthBytes = 0;    // of all its jobs
};

struct RoutesAnswer : Answer {
  std::uint64_t lostRequests = 0;
  std::uint64_t rowCount = 0;
  std::vector<RouteRow> rows;
  // Those whose route or service is "[other]".
  std::uint64_t overflowRequests = 0;
};

struct RequestRow {
  std::string id;
  std::string service;
  std::string route;
  std::string method;
  std::uint32_t status = 0;
  std::uint32_t pid = 0;
  double start = 0;
  double wallSeconds = 0;
  double cpuSeconds = 0;
  std::uint64_t peakMemoryBytes = 0;
  std::map<std::string, std::string> labels;
  std::string outcome;
  std::int64_t memoryGrowthBytes = 0;
  // What it has failed of, and the innermost own frame there.
  std::optional<ErrorPlace> error;
  std::optional<CodePlace> errorCaller;
  std::string key;
  std::string traceId;
  std::string spanId;
};

struct RequestsAnswer : Answer {
  std::vector<RequestRow> rows;
};

// A stretch of a request during which one call stayed on the stack.
struct Span {
  std::uint32_t depth = 0;
  std::string name;
  std::string file;  // with the line, where it was called from
  std::uint32_t line = 0;
  double startSeconds = 0;
  double wallSeconds = 0;
  StateSeconds states;
};

// Equal calls that a request made in a row.
struct CallStep {
  double startSeconds = 0;
  CallRow call;
};

struct FunctionTotal {
  CodePlace function;
  double selfSeconds = 0;
  double totalSeconds = 0;
};

struct ErrorStep {
  double startSeconds = 0;  // of the first
  ErrorPlace error;
  std::uint64_t count = 0;
};

struct HeapPoint {
  double seconds = 0;
  std::uint64_t bytes = 0;
};

struct StackBytes {
  std::uint64_t bytes = 0;
  std::vector<CodePlace> frames;    // from the leaf
  std::optional<CodePlace> caller;  // the innermost own one
};

struct ClassCount {
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};

struct TimelineAnswer : Answer {
  RequestRow request;
  double sampledSeconds = 0;
  double omittedSeconds = 0;
  std::vector<Span> spans;  // in order, each before those inside it
  std::vector<CallStep> callSteps;
  std::vector<FunctionTotal> functions;  // by self time
  std::vector<CallRow> calls;
  std::vector<ErrorStep> errors;
  std::vector<CodePlace> errorStack;  // from the leaf
  std::vector<HeapPoint> heap;
  // Only at the memory limit.
  std::optional<StackBytes> denied;
  std::vector<StackBytes> heapGrowth;
  std::vector<ClassCount> objects;
  std::vector<RequestRow> others;  // that have the id or the trace which was asked for
};

}  // namespace hotframe
