#include "daemon/ingest/spans/span_calls.h"

#include <algorithm>

namespace hotframe {
namespace {

void addRun(CallRun& sum, const CallRun& more) {
  addTo(sum.calls, more.calls);
  addTo(sum.took, more.took);
}

std::uint32_t asLine(std::uint64_t calls) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(calls, UINT32_MAX));
}

// Of runs that have one marker and are in the order of their stacks.
StackId busiestStack(std::span<const CallRun> runs) {
  CallRun most;
  CallRun present;
  for (const auto& run : runs) {
    present = run.stack == present.stack ? present : CallRun{run.stack};
    addRun(present, run);
    most = present.calls > most.calls ? present : most;
  }
  return most.stack;
}

std::vector<Sample> repeatsAmong(std::vector<CallRun> runs, std::span<const StackId> loops,
                                 Second time, Interner& names) {
  const Stacks& stacks = names.dictionary().stacks;
  const auto markerOf = [&](StackId stack) { return stacks[stack].function; };
  std::ranges::sort(runs, {}, [&](auto& run) { return std::pair(markerOf(run.stack), run.stack); });
  std::map<FunctionId, StackId> loopOf;
  for (const auto loop : loops) {
    loopOf.emplace(markerOf(loop), stacks[loop].caller);
  }

  std::vector<Sample> repeats;
  for (auto next = runs.begin(); next != runs.end();) {
    const auto first = next;
    const auto marker = markerOf(first->stack);
    CallRun all;
    for (; next != runs.end() && markerOf(next->stack) == marker; ++next) {
      addRun(all, *next);
    }
    if (all.calls > 1 && !isError(names.dictionary().functions[marker])) {
      StackId stack = loopOf[marker];
      const auto builtIn = stacks[busiestStack({first, next})].caller;
      if (const Frame caller = stacks[stacks[builtIn].caller]; caller.function != FunctionId{}) {
        stack = names.intern(Frame{stack, caller.function, caller.line});
      }
      stack = names.intern(Frame{stack, marker, asLine(all.calls)});
      repeats.push_back({time, {}, stack, {}, ThreadState::kBlocked, all.took, 1});
    }
  }
  return repeats;
}

}  // namespace

void SpanCalls::add(std::uint64_t request, const CallRun& run, bool isInOrder) {
  if (request == 0 || !hasRoom()) {
    return;
  }
  isInOrder = isInOrder && run.calls > 0;
  change(request, [&](CallsSoFar& span) {
    auto& [runs, sums, loops] = span;
    if (isInOrder && !runs.empty() && runs.back().stack == run.stack) {
      addRun(runs.back(), run);
    } else if (isInOrder && runs.size() < kMaxRuns) {
      runs.push_back(run);
    } else if (const auto sum = sums.find(run.stack); sum != sums.end()) {
      addRun(sum->second, run);
    } else if (sums.size() < kMaxStacks) {
      sums.emplace(run.stack, run);
    }
  });
}

void SpanCalls::addLoop(std::uint64_t request, StackId loop) {
  if (request != 0 && hasRoom()) {
    change(request, [&](CallsSoFar& span) {
      if (span.loops.size() < kMaxStacks) {
        span.loops.push_back(loop);
      }
    });
  }
}

std::vector<Sample> SpanCalls::finish(std::uint64_t request, Request& ended, Interner& names) {
  auto [runs, sums, loops] = take(request);
  const auto markerOf = [&](const CallRun& run) {
    return names.dictionary().stacks[run.stack].function;
  };
  std::map<FunctionId, CallRun> rests;
  for (const auto& [stack, sum] : sums) {
    if (sum.calls > 0) {
      runs.push_back(sum);
    } else {
      addRun(rests[markerOf(sum)], sum);
    }
  }
  for (auto run = runs.rbegin(); run != runs.rend() && !rests.empty(); ++run) {
    if (const auto rest = rests.extract(markerOf(*run))) {
      addRun(*run, rest.mapped());
    }
  }
  for (const auto& run : runs) {
    Frame marker = names.dictionary().stacks[run.stack];
    marker.line = asLine(run.calls);
    ended.steps.push_back({run.start, run.took, names.intern(marker), ThreadState::kBlocked});
  }
  return repeatsAmong(std::move(runs), loops, ended.end(), names);
}

void SpanCalls::rewrite(Importer& importer) {
  forEach([&](CallsSoFar& span) {
    for (auto& run : span.runs) {
      run.stack = importer(run.stack);
    }
    for (auto [stack, sum] : std::exchange(span.sums, {})) {
      sum.stack = importer(stack);
      span.sums.emplace(sum.stack, sum);
    }
    for (auto& loop : span.loops) {
      loop = importer(loop);
    }
  });
}

}  // namespace hotframe
