#include "daemon/ingest/spans/timelines.h"

namespace hotframe {

bool extendLastStep(std::vector<Step>& steps, const Step& step) {
  const bool same = !steps.empty() && steps.back().stack == step.stack &&
                    steps.back().state == step.state && steps.back().weight < std::chrono::days(1);
  if (same) {
    steps.back().weight += step.weight;
  }
  return same;
}

void Timelines::add(std::uint64_t request, const Step& step) {
  change(request, [&](StepsSoFar& span) {
    if (span.omitted == Duration{} && extendLastStep(span.steps, step)) {
      return;
    }
    if (span.size() < kMaxSteps && hasRoom()) {
      span.steps.push_back(step);
    } else {
      addTo(span.omitted, step.weight);
    }
  });
}

void Timelines::finish(std::uint64_t request, Request& ended) {
  auto [steps, omitted] = take(request);
  ended.steps = std::move(steps);
  ended.omitted = omitted;
}

void Timelines::rewrite(Importer& importer) {
  forEach([&](StepsSoFar& span) { importer.rewrite(span.steps); });
}

}  // namespace hotframe
