#include "daemon/native/thread_timelines.h"

#include <algorithm>

namespace hotframe {

void ThreadTimelines::add(const Dictionary& dictionary, const std::vector<Entry>& entries) {
  Importer imported(dictionary, interner_);
  for (const auto& [pid, thread, context, step] : entries) {
    const std::pair key(thread, imported(context));
    if (threads_.size() == kMaxThreads && !threads_.contains(key)) {
      continue;
    }
    Request& request = threads_[key];
    if (request.id.empty()) {
      request = {.id = "thread-" + std::to_string(thread),
                 .context = key.second,
                 .pid = pid,
                 .start = step.start};
    }
    const Time end = std::max(request.start + request.wall, step.start + step.weight);
    request.start = std::min(request.start, step.start);
    request.wall = end - request.start;
    request.cpu += step.weight;
    if (steps_ == kMaxSteps || interner_.bytes() > kMaxNameBytes) {
      request.omitted += step.weight;
      continue;
    }
    const StackId stack = imported(step.stack);
    Step* last = request.steps.empty() ? nullptr : &request.steps.back();
    if (last != nullptr && last->stack == stack &&
        std::chrono::abs(step.start - (last->start + last->weight)) < step.weight / 2) {
      last->weight += step.weight;
    } else {
      request.steps.push_back({step.start, step.weight, stack, step.state});
      ++steps_;
    }
  }
}

void ThreadTimelines::name(std::uint32_t thread, const std::string& name) {
  if (!name.empty() && (names_.size() < 64 * kMaxThreads || names_.contains(thread))) {
    names_[thread] = name;
  }
}

Profile ThreadTimelines::take() {
  Records records;
  for (auto& [key, request] : std::exchange(threads_, {})) {
    std::ranges::sort(request.steps, {}, &Step::start);
    // Ticks come a little early or late, and steps must not overlap.
    Time end = request.start;
    for (Step& step : request.steps) {
      step.start = std::max(step.start, end);
      end = step.start + step.weight;
    }
    request.wall = std::max({request.wall, end - request.start, request.cpu});
    request.method = names_[key.first];
    records.requests.push_back(std::move(request));
  }
  steps_ = 0;
  return {interner_.take(), std::move(records)};
}

}  // namespace hotframe
