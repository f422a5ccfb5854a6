#include "daemon/ingest/socket/inspections.h"

#include "daemon/ingest/socket/daemon_messages.h"

namespace hotframe {

bool Inspections::Inspection::stopAwaiting(const Connection& agent) {
  const bool wasAwaited = awaited.erase(&agent) > 0;
  if (wasAwaited && awaited.empty()) {
    answered.set_value();
  }
  return wasAwaited;
}

std::pair<std::uint64_t, std::future<void>> Inspections::begin(
    const std::vector<Connection*>& agents, Inspected what) {
  Inspection& inspection = open_[++lastToken_];
  inspection.leavesOnly = what == Inspected::kLeaves;
  const std::string message = inspectMessage(lastToken_, what == Inspected::kStacksAndObjects);
  for (Connection* agent : agents) {
    inspection.awaited[agent] = agent->session().agent();
    agent->send(message);
  }
  if (agents.empty()) {
    inspection.answered.set_value();
  }
  return {lastToken_, inspection.answered.get_future()};
}

std::vector<ProcessReport> Inspections::end(std::uint64_t token) {
  Inspection inspection = std::move(open_.extract(token).mapped());
  for (auto& [connection, agent] : inspection.awaited) {
    inspection.reports.push_back({std::move(agent)});
  }
  return std::move(inspection.reports);
}

void Inspections::onAnswer(Connection& agent, std::uint64_t token,
                           std::vector<ThreadReport> threads) {
  const auto found = open_.find(token);
  if (found == open_.end() || !found->second.stopAwaiting(agent)) {
    return;
  }
  for (ThreadReport& thread : threads) {
    if (found->second.leavesOnly) {
      thread.frames.resize(std::min<std::size_t>(thread.frames.size(), 2));
      thread.frames.shrink_to_fit();
      thread.objects.reset();
    }
  }
  found->second.reports.push_back({agent.session().agent(), std::move(threads)});
}

void Inspections::onGone(const Connection& agent) {
  for (auto& [token, inspection] : open_) {
    inspection.stopAwaiting(agent);
  }
}

}  // namespace hotframe
