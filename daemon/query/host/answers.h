// The answers to questions about a running daemon and its host.
#pragma once

#include "daemon/query/answers.h"

namespace hotframe {

struct FrameRow {
  std::string name;
  std::string file;
  std::uint32_t line = 0;
};

struct ObjectRow {
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;  // without what their properties point to
};

struct ProcessRow {
  std::uint32_t pid = 0;
  std::uint32_t uid = 0;
  std::uint32_t thread = 0;
  std::string service;
  std::string runtime;
  std::string serverApi;
  std::string state;  // a thread state, "idle" or "not answering"
  std::string route;
  std::string method;
  std::string requestId;
  double ageSeconds = 0;
  std::string function;
  std::vector<FrameRow> frames;  // leaf first
  // Neither is there between web requests, and the objects only if they were asked for.
  std::optional<std::uint64_t> memoryBytes;
  std::optional<std::vector<ObjectRow>> objects;  // by class, the most numerous first
  bool objectsEstimated = false;
};

struct ProcessesAnswer : Answer {
  std::vector<ProcessRow> rows;
};

struct PauseRow {
  std::optional<std::string> service;
  double since = 0;
  std::optional<double> until;
};

struct PausesAnswer : Answer {
  std::vector<PauseRow> pauses;
};

struct WatchAnswer : Answer {
  std::uint64_t watch = 0;
  bool isOn = false;
  std::uint64_t taken = 0;
  std::uint64_t wanted = 0;
};

struct ServiceRow {
  std::string service;
  std::uint64_t agents = 0;
  std::uint64_t slowedAgents = 0;
  double intervalSeconds = 0;
  double longestIntervalSeconds = 0;
  double agentCpuSeconds = 0;
};

struct RefusalRow {
  std::string reason;
  std::uint64_t processes = 0;
  std::uint32_t lastPid = 0;
  double lastSeen = 0;
};

struct StoreStatus {
  std::string location;
  std::string id;
  std::uint64_t bytes = 0;
  std::uint64_t maxBytes = 0;
  double retentionSeconds = 0;
  std::uint64_t segments = 0;
  std::optional<double> oldest;
  std::optional<double> newest;
  std::string error;
  std::string maintenanceError;
  std::vector<std::string> setAside;
};

struct ForwardingStatus {
  std::string url;
  std::optional<double> lastSuccess;
  std::string error;
  std::uint64_t backlogSegments = 0;
  std::uint64_t backlogBytes = 0;
  std::optional<double> backlogSince;
};

struct PushStatus : ForwardingStatus {
  std::string receiver;
};

struct NativeSamplingStatus {
  std::string event;
  bool seesKernel = false;
  std::uint64_t processes = 0;
  std::vector<std::string> problems;
};

struct StatusAnswer : Answer {
  std::string version;
  std::string host;
  std::uint32_t pid = 0;
  double uptimeSeconds = 0;
  std::string socket;
  StoreStatus store;
  std::uint64_t agents = 0;
  std::uint64_t slowedAgents = 0;
  std::vector<ServiceRow> services;
  std::vector<RefusalRow> refusals;
  std::vector<PauseRow> pauses;
  double lostSeconds = 0;
  std::vector<LossRow> losses;
  std::map<std::string, std::uint64_t> counters;
  std::string listen;
  std::uint64_t hosts = 0;
  std::uint64_t silentHosts = 0;
  std::optional<ForwardingStatus> forwarding;
  std::vector<PushStatus> pushing;
  NativeSamplingStatus native;
};

// From `agents` on, it is as of the last contact.
struct HostRow {
  std::string host;
  std::string address;
  std::string version;
  double lastContact = 0;
  double silentSeconds = 0;
  bool silent = false;
  std::uint64_t agents = 0;
  std::uint64_t backlogSegments = 0;
  std::uint64_t backlogBytes = 0;
  double backlogSeconds = 0;
  double lostSeconds = 0;
  double clockSkewSeconds = 0;  // how far its clock is ahead
  std::string error;
};

struct HostsAnswer : Answer {
  std::vector<HostRow> rows;
};

struct RangeAnswer : Answer {
  double since = 0;
  double until = 0;
  bool isOpen = false;  // so that asking again gives a later end
};

struct FindingRow {
  std::string level;  // "ok", "note" or "problem"
  std::string subject;
  std::string message;
  std::string fix;
};

struct DoctorAnswer : Answer {
  std::vector<FindingRow> findings;
};

}  // namespace hotframe
