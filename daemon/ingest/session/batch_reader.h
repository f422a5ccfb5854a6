// Reads one connection's batches into the open segment, and keeps that connection's dictionaries.
// A batch that breaks a rule throws ProtocolError, and none of its samples count.
#pragma once

#include "daemon/ingest/intake.h"
#include "daemon/ingest/session/jit_session.h"
#include "daemon/ingest/session/mapped_code.h"
#include "daemon/ingest/session/sent_stacks.h"
#include "daemon/ingest/spans/open_spans.h"
#include "daemon/ingest/spans/script_timelines.h"
#include "daemon/ingest/spans/span_calls.h"
#include "daemon/ingest/spans/span_facts.h"
#include "daemon/ingest/spans/timelines.h"
#include "daemon/ingest/watch/span_samples.h"
#include "daemon/profile/calls.h"

namespace hotframe {

namespace wire {
class Batch;
class Calls;
class Context;
class Measured;
class Request;
class Sample;
}  // namespace wire

class BatchReader {
 public:
  // Of the dictionary that all connections share.
  static constexpr std::size_t kMaxSharedBytes = std::size_t{768} << 20;

  // The session's, which outlive this.
  struct Sender {
    const AgentKey& key;
    AgentInfo& agent;
    const MappedCode& code;
    const JitSession& jit;
  };

  BatchReader(Intake& intake, User& user, Sender sender)
      : intake_(intake), user_(user), sender_(sender), timelines_(user.timelineSteps) {}

  // Each of these three returns the weight of the samples and losses that it put into the segment.
  Duration read(const wire::Batch& batch, Time now);
  // Once a second.
  Duration tick(Time now);
  Duration end();
  // The time that has arrived and is not in the segment yet.
  Duration waiting() const { return spans_.weight(); }

  // Counts it for the agent's service, outside any route.
  void lose(Loss loss);
  bool knowsContext() const { return contexts_.size() > 1; }
  // As it would be stored.
  std::string shownRoute(const wire::Context& in);

  // Takes the connection's ids into a new shared dictionary.
  void rewrite(Importer& importer);
  // The daemon's own labels have changed from these.
  void restamp(const std::vector<Label>& earlier);

 private:
  void addNames(const wire::Batch& batch);
  void checkSample(const wire::Sample& sample, bool needsStack = true) const;
  void checkRecords(const wire::Batch& batch);
  // By request number: the contexts of the requests that end in the batch.
  using Ended = std::unordered_map<std::uint64_t, SentContext>;
  Ended countRequests(const wire::Batch& batch);
  void addToSpan(OpenSpans::Taken taken, std::uint64_t request, bool mayBeRenamed,
                 const Ended& ended, Time now);
  void addSamples(const wire::Batch& batch, const Ended& ended, Time base, Time now);
  void checkMeasured(const wire::Measured& measured);
  void loseMeasured(const wire::Batch& batch, const Loss& whole);
  void addMeasured(const wire::Batch& batch, const Ended& ended, Time base, Time now);
  void addFacts(const wire::Measured& facts, Time base, Time now);
  void finishFacts(const wire::Request& in, Request& request);
  // The connection's context of that number, with the measure.
  SentContext contextOf(std::uint32_t number, const Measure& measure);
  void addRequestsAndLosses(const wire::Batch& batch, const Ended& ended, Time base, Time now);
  Request toRequest(const wire::Request& in, ContextId context, Time base, Time now) const;
  Keeping keepingOf(const wire::Request& in, const Request& request, Time now);
  CallKind kindOfCall(std::uint64_t node) const;
  void checkCalls(const wire::Calls& calls) const;
  void loseCalls(const wire::Batch& batch, const Loss& whole);
  void addCalls(const wire::Batch& batch, const Ended& ended, Time base, Time now);
  void finishCalls(const wire::Request& in, SentContext last, Request& request);
  // Charges the user for the records that `add` makes, and returns the weight that it set free.
  template <typename Add>
  Duration charged(const Add& add);
  // Charges the user for the stacks that `add` makes.
  template <typename Add>
  void chargeStacks(const Add& add) {
    const std::size_t before = intake_.segment.interner().stackBytes();
    add();
    const std::size_t bytes = intake_.segment.interner().stackBytes() - before;
    user_.dictionaryBytes += bytes;
    user_.stackBytes += bytes;
  }
  ContextId contextOf(std::uint32_t number);
  ContextId stamp(Context context);

  Intake& intake_;
  User& user_;
  const Sender sender_;

  // From the agent's numbers to shared ids.
  SentStacks stacks_;
  std::vector<OpcodeId> opcodes_{OpcodeId{}};
  std::vector<ContextId> contexts_{ContextId{}};
  std::vector<route::Source> routeSources_{route::Source::kProgram};  // by context
  Timelines timelines_;
  SpanCalls calls_{user_.timelineSteps};
  SpanFacts facts_{user_.timelineSteps};
  std::optional<SpanSamples> watched_;
  OpenSpans spans_{intake_.segment, user_};
  ScriptTimelines scripts_{intake_.segment};
};

}  // namespace hotframe
