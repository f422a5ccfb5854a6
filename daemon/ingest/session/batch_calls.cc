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

}  // namespace

CallKind BatchReader::kindOfCall(std::uint64_t node) const {
  require(node > 0 && node < stacks_.stacks().size(), "a call has no stack");
  const auto kind =
      callKindOf(intake_.segment.interner().dictionary().leaf(stacks_.stacks()[node]));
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
    forEachRun(calls,
               [&](const SentRun& run) { addTo(lost[kindOfCall(run.stack)], Duration(run.ns)); });
  }
  for (const auto& [kind, weight] : lost) {
    intake_.segment.add(
        Loss{whole.time, contextOf(0, callTimeMeasure(kind)).id, whole.cause, weight});
  }
}

void BatchReader::addCalls(const wire::Batch& batch, const Ended& ended, Time base, Time now) {
  // By the connection's context, and the kind or none for failures.
  std::map<std::pair<std::uint32_t, std::optional<CallKind>>, SentContext> contexts;
  for (const auto& in : batch.calls()) {
    const auto add = [&](const CallRun& run, std::optional<CallKind> kind, Amount weight,
                         std::uint64_t calls) {
      const auto [at, isNew] = contexts.try_emplace({in.context(), kind});
      if (isNew) {
        at->second = contextOf(in.context(), kind ? callTimeMeasure(*kind) : failedCallsMeasure());
      }
      const Sample sample{secondOf(run.start),   at->second.id, run.stack, {},
                          ThreadState::kBlocked, weight,        calls};
      addToSpan({sample, at->second.source}, in.request(), in.may_be_renamed(), ended, now);
    };
    forEachRun(in, [&](const SentRun& sent) {
      const CallRun run{stacks_.stacks()[sent.stack], sent.calls, sent.errors,
                        timeAt(base, in.offset_us() + static_cast<std::int64_t>(sent.startUs), now),
                        Duration(sent.ns)};
      add(run, kindOfCall(sent.stack), run.took, run.calls);
      if (run.errors > 0) {
        add(run, std::nullopt, Amount(static_cast<std::int64_t>(run.errors)), run.errors);
      }
      calls_.add(in.request(), run, sent.isInOrder);
    });
    for (const auto loop : in.loops()) {
      calls_.addLoop(in.request(), stacks_.stacks()[loop]);
    }
  }
}

void BatchReader::finishCalls(const wire::Request& in, SentContext last, Request& request) {
  Interner& interner = intake_.segment.interner();
  const std::size_t before = interner.stackBytes();
  auto repeats = calls_.finish(in.number(), request, interner);
  user_.dictionaryBytes += interner.stackBytes() - before;
  user_.stackBytes += interner.stackBytes() - before;
  if (!repeats.empty()) {
    const SentContext sent = contextOf(in.context(), repeatedCallsMeasure());
    for (Sample& sample : repeats) {
      sample.context = sent.id;
      spans_.store({sample, sent.source}, last);
    }
  }
}

}  // namespace hotframe
