// The questions about their stacks that have been put to agents, until the asker collects them.
#pragma once

#include <future>
#include <map>

#include "daemon/ingest/socket/connection.h"

namespace hotframe {

class Inspections {
 public:
  // Returns a token for `end`, and a future that is ready when all have answered.
  std::pair<std::uint64_t, std::future<void>> begin(const std::vector<Connection*>& agents,
                                                    Inspected what);
  std::vector<ProcessReport> end(std::uint64_t token);

  void onAnswer(Connection& agent, std::uint64_t token, std::vector<ThreadReport> threads);
  void onGone(const Connection& agent);

 private:
  struct Inspection {
    bool stopAwaiting(const Connection& agent);

    bool leavesOnly = false;
    std::map<const Connection*, AgentInfo> awaited;
    std::vector<ProcessReport> reports;
    std::promise<void> answered;
  };

  std::map<std::uint64_t, Inspection> open_;
  std::uint64_t lastToken_ = 0;
};

}  // namespace hotframe
