#include "daemon/ingest/spans/script_timelines.h"

#include <fmt/core.h>

#include "daemon/ingest/spans/timelines.h"

namespace hotframe {

void ScriptTimelines::add(Origin origin, ContextId context, const Step& step) {
  const auto [pid, thread, request] = origin;
  if (!segment_.picker().keepsAll() ||
      (pieces_.size() == kMaxThreads && !pieces_.contains(thread))) {
    return;
  }
  Piece& piece = pieces_[thread];
  if (piece.context != context || piece.steps.size() == kStepsPerPiece) {
    finish(piece);
    piece = {{.context = context, .pid = pid, .start = step.start}};
  }
  piece.mayBecome = request;
  if (!extendLastStep(piece.steps, step)) {
    piece.steps.push_back(step);
  }
  piece.wall = std::max(piece.wall, step.start + step.weight - piece.start);
  addTo(piece.cpu, step.state == ThreadState::kCpu ? step.weight : Duration{});
}

void ScriptTimelines::forget(std::uint64_t request) {
  std::erase_if(pieces_, [&](const auto& entry) {
    return request != 0 && entry.second.mayBecome == request;
  });
}

void ScriptTimelines::finish(Request& piece) {
  // A piece with a route is the rest of a request that has been reported.
  if (!piece.steps.empty() && segment_.picker().keepsAll() &&
      segment_.interner().dictionary().contexts[piece.context].route.empty()) {
    piece.id = ++finished_ == 1 ? fmt::format("process-{}", piece.pid)
                                : fmt::format("process-{}-{}", piece.pid, finished_);
    segment_.keep(std::move(piece));
  }
}

void ScriptTimelines::finish() {
  for (auto& [thread, piece] : std::exchange(pieces_, {})) {
    finish(piece);
  }
}

void ScriptTimelines::rewrite(Importer& importer) {
  for (auto& [thread, piece] : pieces_) {
    piece.context = importer(piece.context);
    importer.rewrite(piece.steps);
  }
}

}  // namespace hotframe
