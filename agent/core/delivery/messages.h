// The messages of agent.proto other than batches.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/core/context/watch.h"
#include "agent/core/sampling/interpreter.h"
#include "proto/ring.h"
#include "proto/route_source.h"

namespace hotframe::agent {

struct Runtime {
  std::string name;
  std::string version;
  std::string serverApi;
};

struct History {
  std::string storeId;
  Nanos sent{};
  Nanos lastSentAt{};
  std::uint64_t sentRequests = 0;
};

struct Hello {
  std::uint64_t agentId;
  Runtime runtime;
  Nanos interval;
  History history{};
  std::string refusal{};
};

struct ThreadReport {
  struct Frame {
    std::string function;  // encoded
    std::uint32_t line;
  };
  std::uint32_t thread = 0;
  bool idle = true;
  ThreadState state = ThreadState::kBlocked;
  std::string context;  // encoded
  std::uint64_t request = 0;
  std::string requestId;
  std::string method;
  Nanos age{};
  std::vector<Frame> frames;
  std::uint64_t memoryBytes = 0;
  std::optional<ObjectCensus> objects{};
};

using Labels = std::map<std::string, std::string, std::less<>>;

// With a `model`, which has that number on the connection, it leaves out what the two share.
std::string encodeFunction(const ring::Function& function, const ring::Function& model = {},
                           std::uint32_t modelNumber = 0);

// Parts of messages. Equal bytes mean equal content, so they serve as dictionary keys.
// A context is its group followed by its route and method.
std::string encodeGroup(std::string_view service, const Labels& labels);
void appendRoute(std::string_view route, std::string& context,
                 route::Source source = route::Source::kProgram);
void appendMethod(std::string_view method, std::string& context);

struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t fileOffset = 0;
  std::uint64_t inode = 0;
  std::string path;
};

// Each appends one whole frame.
void appendHello(const Hello& hello, std::string& out);
void appendBatch(std::string_view encodedBatch, std::string& out);
void appendInspection(std::uint64_t token, std::span<const ThreadReport> threads, std::string& out);
void appendGoodbye(std::string& out);
void appendJitFile(std::string& out);
void appendMapping(const Mapping& mapping, bool hasFile, std::string& out);
// With a connection's number, the ring's descriptor is to go with it. Without, the thread has
// ended.
void appendRing(std::uint32_t thread, std::optional<std::uint32_t> connection, std::string& out);

struct Welcome {
  std::uint32_t version = 1;
  std::string storeId;
};
struct Pause {
  bool all = false;
  std::vector<std::string> services;

  bool covers(std::string_view service) const;
};
struct Inspect {
  std::uint64_t token = 0;
  bool objects = false;
};
// std::monostate is a message of a later release.
using DaemonMessage = std::variant<std::monostate, Welcome, Pause, Inspect, Watch>;

// Throws if the bytes are no protobuf message.
DaemonMessage decodeDaemonMessage(std::string_view bytes);

}  // namespace hotframe::agent
