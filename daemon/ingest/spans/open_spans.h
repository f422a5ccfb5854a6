// One agent's requests that have not ended yet. A request's route can change until it ends, so its
// samples wait here and are then stored under the last one.
#pragma once

#include <map>
#include <optional>

#include "daemon/ingest/intake.h"

namespace hotframe {

// A context as it was sent, and who chose its route.
struct SentContext {
  ContextId id{};
  route::Source source = route::Source::kProgram;
};

class OpenSpans {
 public:
  // After this a request's samples are stored as they come, so that `top` shows what is stuck.
  static constexpr std::chrono::seconds kLongestWait{5};
  // Without a sample for this long, its end was lost or its service is paused.
  static constexpr std::chrono::seconds kLongestSilence{3};
  // Past this, or the user's limit on samples, they do not wait.
  static constexpr std::size_t kMaxSpans = 512;

  struct Taken {
    Sample sample;
    route::Source source;
    std::optional<NativePlace> place;
  };

  OpenSpans(OpenSegment& segment, User& user) : segment_(segment), user_(user) {}
  OpenSpans(const OpenSpans&) = delete;
  ~OpenSpans();

  // A name that the program chose is not waited on, unless it `mayBeRenamed`.
  void add(std::uint64_t request, Taken taken, bool mayBeRenamed, Time now);
  // Stores it at once, under the route of `last`.
  void store(Taken taken, SentContext last);
  void finish(std::uint64_t request, SentContext last);
  void storeOverdue(Time now);
  void finishAll();

  // The time of the samples that wait.
  Duration weight() const { return weight_; }
  void rewrite(Importer& importer);

 private:
  struct Span {
    Time firstSeen;
    Time lastSeen;
    SentContext last;
    std::vector<Taken> waiting;
  };

  void storeWaiting(Span& span);
  Duration timeOf(const Taken& taken) const;

  OpenSegment& segment_;
  User& user_;
  std::map<std::uint64_t, Span> spans_;
  Duration weight_{};
};

}  // namespace hotframe
