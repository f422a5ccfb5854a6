// The work of each route and release over time, in a range and in the time just before it. It tells
// when a service was deployed, and what a route was like earlier.
#pragma once

#include "daemon/query/findings/answers.h"
#include "daemon/query/route_sums.h"
#include "daemon/store/source.h"

namespace hotframe {

struct StepWork {
  double requests = 0;
  double seconds = 0;  // of those requests, without waiting for a core
  double sampledSeconds = 0;

  void add(const StepWork& more) {
    requests += more.requests;
    seconds += more.seconds;
    sampledSeconds += more.sampledSeconds;
  }
};

using WorkOverTime = std::map<Second, StepWork>;
using WorkByRelease = std::map<std::string, WorkOverTime>;

WorkOverTime ofAllReleases(const WorkByRelease& releases);

struct History {
  History(const Source& source, const Selector& asked);

  Selector selector;  // with both ends
  std::chrono::seconds step{1};
  bool partial = false;
  std::map<RouteKey, WorkByRelease> routes;
  // Both are as in a ReleasesAnswer, but the deploys before the range are there too.
  std::vector<ReleaseRow> releases;
  std::vector<Deploy> deploys;
};

}  // namespace hotframe
