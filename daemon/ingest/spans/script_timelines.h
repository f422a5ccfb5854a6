// The order of one agent's samples outside requests, for recordings. Each thread's are kept as
// requests without a route, in pieces that end where its context changes.
#pragma once

#include "daemon/ingest/segment/open_segment.h"

namespace hotframe {

class ScriptTimelines {
 public:
  static constexpr std::size_t kMaxThreads = 256;
  static constexpr std::size_t kStepsPerPiece = 8192;

  explicit ScriptTimelines(OpenSegment& segment) : segment_(segment) {}

  struct Origin {
    std::uint32_t pid;
    std::uint32_t thread;
    std::uint64_t request;  // that the script may yet become, or 0
  };
  void add(Origin origin, ContextId context, const Step& step);
  // It has become that request, which has a timeline of its own.
  void forget(std::uint64_t request);
  void finish();
  void rewrite(Importer& importer);

 private:
  void finish(Request& piece);

  OpenSegment& segment_;
  struct Piece : Request {
    std::uint64_t mayBecome = 0;
  };
  std::map<std::uint32_t, Piece> pieces_;  // by thread
  std::uint32_t finished_ = 0;
};

}  // namespace hotframe
