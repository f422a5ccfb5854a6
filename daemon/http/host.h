// The questions and commands that are about this host right now, not about stored samples.
#pragma once

#include "daemon/fleet/forwarder.h"
#include "daemon/fleet/pusher.h"
#include "daemon/http/health.h"
#include "daemon/http/traffic_meter.h"
#include "daemon/ingest/pauses.h"
#include "daemon/native/native_status.h"
#include "daemon/query/host/answers.h"
#include "daemon/store/forwarding.h"
#include "daemon/store/source.h"
#include "daemon/store/store_report.h"
#include "daemon/text/parameters.h"

namespace hotframe {

struct Host {
  const StoreReport& store;
  const Outbox& outbox;
  const Source& answers;
  Inbox& inbox;
  Ingest& ingest;
  Pauses& pauses;
  const Forwarder& forwarder;
  const std::deque<Pusher>& pushers;
  const Health& health;
  TrafficMeter& traffic;
  std::function<NativeStatus()> nativeStatus;
  std::string name;
  std::string agentSocket;
  std::string url;  // of its TCP port, if it has one
  // Other hosts send to its store, though perhaps not yet since it started.
  bool startedAsCentral = false;
  std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
};

std::vector<PauseRow> pauseRows(const Host& host);

ProcessesAnswer listProcesses(const Host& host, const Parameters& parameters);
ProcessesAnswer dumpProcess(const Host& host, const Parameters& parameters);
// The range in Unix seconds. One that reaches the present loses its last few, whose samples are
// still on their way. So all later questions about it get the same samples.
RangeAnswer settledRange(const Host& host, const Parameters& parameters);
// How long samples take to get here, which is longer if other hosts send some.
std::chrono::seconds arrivalLag(const Host& host);
// Both answer with the pauses that are in force afterwards.
PausesAnswer pauseSampling(const Host& host, const Parameters& parameters);
PausesAnswer resumeSampling(const Host& host, const Parameters& parameters);

}  // namespace hotframe
