#include "daemon/ingest/spans/timelines.h"

#include <algorithm>

namespace hotframe {

bool extendLastStep(std::vector<Step>& steps, const Step& step) {
  const bool same = !steps.empty() && steps.back().stack == step.stack &&
                    steps.back().state == step.state && steps.back().weight < std::chrono::days(1);
  if (same) {
    steps.back().weight += step.weight;
  }
  return same;
}

Timelines::~Timelines() {
  for (const auto& [request, timeline] : timelines_) {
    sharedSteps_ -= timeline.steps.size();
  }
}

void Timelines::add(std::uint64_t request, const Step& step) {
  auto& [steps, omitted, lastUse] = timelines_[request];
  lastUse = ++uses_;
  if (omitted == Duration{} && extendLastStep(steps, step)) {
    return;
  }
  if (steps.size() < kMaxSteps && sharedSteps_ < kMaxSharedSteps) {
    steps.push_back(step);
    ++sharedSteps_;
  } else {
    addTo(omitted, step.weight);
  }
}

void Timelines::finish(std::uint64_t request, Request& ended) {
  if (auto node = timelines_.extract(request)) {
    ended.steps = std::move(node.mapped().steps);
    ended.omitted = node.mapped().omitted;
    sharedSteps_ -= ended.steps.size();
  }
}

void Timelines::dropAbandoned() {
  if (timelines_.size() <= kMaxRequests) {
    return;
  }
  std::map<std::uint64_t, std::uint64_t> byLastUse;
  for (const auto& [request, timeline] : timelines_) {
    byLastUse[timeline.lastUse] = request;
  }
  for (auto idlest = byLastUse.begin(); timelines_.size() > kMaxRequests / 2; ++idlest) {
    Request dropped;
    finish(idlest->second, dropped);
  }
}

void Timelines::rewrite(Importer& importer) {
  for (auto& [request, timeline] : timelines_) {
    importer.rewrite(timeline.steps);
  }
}

}  // namespace hotframe
