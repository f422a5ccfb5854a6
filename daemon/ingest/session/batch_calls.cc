// The part of BatchReader that reads calls.
#include "daemon/ingest/session/batch_reader.h"
#include "daemon/ingest/session/wire_checks.h"
#include "daemon/profile/calls.h"

namespace hotframe {
namespace {

constexpr int kNumbersInARun = 5;
constexpr std::uint64_t kMostCallsInARun = std::uint64_t{1} << 40;

struct SentRun {
  std::uint64_t stack;
  std::uint64_t calls;
  std::uint64_t errors;
  std::uint64_t startUs;
  std::uint64_t ns;
  bool isInOrder;
};

void forEachRun(const wire::Calls& calls, const auto& take) {
  for (const auto* numbers : {&calls.runs(), &calls.sums()}) {
    require(numbers->size() % kNumbersInARun == 0, "a run of calls is cut off");
    for (auto at = numbers->begin(); at != numbers->end(); at += kNumbersInARun) {
      take(SentRun{at[0], at[1], at[2], at[3], at[4], numbers == &calls.runs()});
    }
  }
}

Measure measureOf(CallKind kind, bool ofFailures) {
  if (kind == CallKind::kError) {
    return ofFailures ? uncaughtErrorsMeasure() : countedErrorsMeasure();
  }
  return ofFailures ? failedCallsMeasure() : callTimeMeasure(kind);
}

Amount weightOf(CallKind kind, const SentRun& run) {
  return Amount(static_cast<std::int64_t>(kind == CallKind::kError ? run.calls : run.ns));
}

}  // namespace

CallKind BatchReader::kindOfCall(std::uint64_t node) const {
  require(node > 0 && node < stacks_.stacks().size(), "a call has no stack");
  const Function& leaf = intake_.segment.interner().dictionary().leaf(stacks_.stacks()[node]);
  const auto kind = isError(leaf) ? CallKind::kError : callKindOf(leaf);
  if (!kind) {
    throw ProtocolError("a call's stack does not end in a call");
  }
  return *kind;
}

void BatchReader::checkCalls(const wire::Calls& calls) const {
  checkOffset(calls.offset_us());
  checkEntry(calls.context(), contexts_, "context", 0);
  forEachRun(calls, [&](const SentRun& run) {
    kindOfCall(run.stack);
    require(std::max(run.calls, run.errors) <= kMostCallsInARun,
            "a run's number of calls is impossible");
    checkOffset(static_cast<std::int64_t>(run.startUs));
    checkedDuration(run.ns);
  });
  for (const auto loop : calls.loops()) {
    kindOfCall(loop);
  }
}

void BatchReader::loseCalls(const wire::Batch& batch, const Loss& whole) {
  std::map<CallKind, Amount> lost;
  for (const auto& calls : batch.calls()) {
    forEachRun(calls, [&](const SentRun& run) {
      const CallKind kind = kindOfCall(run.stack);
      addTo(lost[kind], weightOf(kind, run));
    });
  }
  for (const auto& [kind, weight] : lost) {
    intake_.segment.add(
        Loss{whole.time, contextOf(0, measureOf(kind, false)).id, whole.cause, weight});
  }
}

void BatchReader::addCalls(const wire::Batch& batch, const Ended& ended, Time base, Time now) {
  // By the connection's context, the kind, and whether it is for failures.
  std::map<std::tuple<std::uint32_t, CallKind, bool>, SentContext> contexts;
  for (const auto& in : batch.calls()) {
    const auto add = [&](const CallRun& run, CallKind kind, bool ofFailures, Amount weight,
                         std::uint64_t calls) {
      const auto [at, isNew] = contexts.try_emplace({in.context(), kind, ofFailures});
      if (isNew) {
        at->second = contextOf(in.context(), measureOf(kind, ofFailures));
      }
      const Sample sample{secondOf(run.start),   at->second.id, run.stack, {},
                          ThreadState::kBlocked, weight,        calls};
      addToSpan({sample, at->second.source}, in.request(), in.may_be_renamed(), ended, now);
    };
    forEachRun(in, [&](const SentRun& sent) {
      const CallRun run{stacks_.stacks()[sent.stack], sent.calls, sent.errors,
                        timeAt(base, in.offset_us() + static_cast<std::int64_t>(sent.startUs), now),
                        Duration(sent.ns)};
      const CallKind kind = kindOfCall(sent.stack);
      add(run, kind, false, weightOf(kind, sent), run.calls);
      if (run.errors > 0) {
        add(run, kind, true, Amount(static_cast<std::int64_t>(run.errors)), run.errors);
      }
      calls_.add(in.request(), run, sent.isInOrder);
    });
    for (const auto loop : in.loops()) {
      calls_.addLoop(in.request(), stacks_.stacks()[loop]);
    }
  }
}

void BatchReader::finishCalls(const wire::Request& in, SentContext last, Request& request) {
  std::vector<Sample> repeats;
  chargeStacks([&] { repeats = calls_.finish(in.number(), request, intake_.segment.interner()); });
  if (!repeats.empty()) {
    const SentContext sent = contextOf(in.context(), repeatedCallsMeasure());
    for (Sample& sample : repeats) {
      sample.context = sent.id;
      if (watched_) {
        watched_->add(in.number(), sample);
      }
      spans_.store({sample, sent.source}, last);
    }
  }
}

}  // namespace hotframe
