#include "daemon/native/harvest.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/ingest/ingest.h"
#include "daemon/native/runtimes.h"
#include "daemon/native/stack_namer.h"
#include "daemon/profile/tally.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kRecordingWaitingBytes = std::size_t{256} << 20;
constexpr std::size_t kDaemonWaitingBytes = std::size_t{32} << 20;
constexpr auto kJvmPatience = 1min;

// libhotframe-jit sends within 200 ms. An agent has to have connected, also on a busy machine.
CodeTime dueBefore(const Program& program, CodeTime now) {
  return now == kForever ? now : now - (program.hasAgent ? 3000ms : 600ms);
}

bool isOver(const Program& program, CodeTime now) {
  return now == kForever || program.end < dueBefore(program, now);
}

}  // namespace

// One profile in the making. It delivers itself whenever it has grown large.
class Harvest::Batch {
 public:
  Batch(Harvest& harvest, const Deliver& deliver) : harvest_(harvest), deliver_(deliver) {
    begin();
  }

  StackNamer::Named name(const Program& program, const Tick& tick, const Chain& chain) {
    return namer_->name(program, tick, chain);
  }

  void add(Program& program, const Tick& tick, const StackNamer::Named& named) {
    constexpr std::size_t kMostSamples = 100'000;
    constexpr std::size_t kMostNameBytes = std::size_t{16} << 20;
    if (std::exchange(lastProgram_, &program) != &program) {
      lastContext_ = contextOf(program.service, program.files.info().uid);
    }
    const Time start = epoch_ + tick.time.time_since_epoch() - tick.weight;
    tally_.add(
        Sample{secondOf(start), lastContext_, named.stack, {}, ThreadState::kCpu, tick.weight, 1});
    if (harvest_.options_.isRecording) {
      steps_.push_back(
          {program.pid(), tick.thread, lastContext_, {start, tick.weight, named.stack}});
    }
    ++program.samples;
    ++harvest_.samples_;
    program.unresolvedSamples += named.leafIsUnresolved ? 1 : 0;
    harvest_.unresolvedSamples_ += named.leafIsUnresolved ? 1 : 0;
    if (++samples_ == kMostSamples || interner_.bytes() > kMostNameBytes) {
      finish();
      begin();
    }
  }

  void add(const ProcessTree::Gap& gap) {
    tally_.add(Loss{secondOf(epoch_ + gap.time.time_since_epoch()), contextOf(gap.service, gap.uid),
                    gap.cause, gap.weight});
  }

  void finish() {
    harvest_.timelines_.add(interner_.dictionary(), std::exchange(steps_, {}));
    if (tally_.size() > 0) {
      deliver_(extract(interner_.dictionary(), tally_.take()));
    }
  }

 private:
  void begin() {
    interner_ = Interner();
    namer_.emplace(interner_, harvest_.ingest_.symbols(), harvest_.problems_);
    lastProgram_ = nullptr;
    samples_ = 0;
  }

  ContextId contextOf(const std::string& service, uid_t uid) {
    Context context{service};
    for (const auto& [key, value] : harvest_.options_.labels) {
      context.setLabel(key, value);
    }
    context.setLabel(kUidLabel, std::to_string(uid));
    return interner_.intern(context);
  }

  Harvest& harvest_;
  const Deliver& deliver_;
  // When the monotonic clock stood at zero.
  const Time epoch_ = std::chrono::system_clock::now() - CodeTime::clock::now().time_since_epoch();
  Interner interner_;
  std::optional<StackNamer> namer_;
  Tally tally_;
  std::vector<ThreadTimelines::Entry> steps_;
  const Program* lastProgram_ = nullptr;
  ContextId lastContext_{};
  std::size_t samples_ = 0;
};

void Harvest::noteAgents() {
  std::unordered_multimap<std::uint32_t, SampledProcess> agents;
  for (const SampledProcess& agent : ingest_.sampledProcesses()) {
    agents.emplace(agent.pid, agent);
  }
  for (Program& program : tree_.programs()) {
    CodeTime until;
    for (auto [at, end] = agents.equal_range(program.pid()); at != end; ++at) {
      // Ingest may hear from a process after its exit, but after an exec it is the next program.
      const SampledProcess& agent = at->second;
      if (agent.connected >= program.start - 10ms &&
          (!program.endedByExec || agent.connected < program.end)) {
        // The second is for PHP's shutdown, which no recording without --native has either.
        until = std::max(until, agent.until == kForever ? kForever : agent.until + 1s);
      }
    }
    // Ingest forgets an agent some seconds after its end.
    if (until != CodeTime() || program.agentUntil == kForever) {
      program.agentUntil = until;
    }
  }
}

void Harvest::gatherFrom(Program& program, CodeTime now, bool pressed, Batch& batch) {
  const bool over = isOver(program, now);
  const bool hasWaiting = program.held.firstWaiting() != kForever;
  if (program.held.hasRecent() || hasWaiting) {
    program.followJit();
  }
  const bool awaitsJvm = program.runtime == JitRuntime::kJvm && program.jit.empty();
  const bool mayWait = !over && !pressed && (options_.isRecording || awaitsJvm);
  if (!mayWait || (!options_.isRecording && program.held.firstWaiting() < now - kJvmPatience)) {
    program.held.takeWaiting([&](const Tick& tick, const Chain& chain) {
      batch.add(program, tick, batch.name(program, tick, chain));
    });
  }
  program.held.takeRecent(dueBefore(program, now), [&](const Tick& tick, const Chain& chain) {
    if (tick.time <= program.agentUntil) {
      return true;
    }
    const auto named = batch.name(program, tick, chain);
    if (mayWait && named.mayImprove) {
      return false;
    }
    batch.add(program, tick, named);
    return true;
  });

  if (options_.isRecording) {
    for (const auto& [id, thread] : program.threads) {
      timelines_.name(id, thread.name);
    }
    for (const auto& [id, name] : program.endedThreads) {
      timelines_.name(id, name);
    }
  } else {
    program.jit.forget(CodeTime::clock::now() - 10s);
  }
  program.endedThreads.clear();
  if (over || !options_.isRecording) {
    report(program);
  }
}

void Harvest::report(const Program& program) {
  program.jit.report(program.name, problems_);
  const bool awaitsNames = program.held.firstWaiting() != kForever;
  if (program.generatesCode &&
      (awaitsNames || program.unresolvedSamples > 2 + program.samples / 10)) {
    problems_.note(fmt::format("{} runs generated code that has no names: {}", quote(program.name),
                               adviceFor(program.runtime)));
  }
}

void Harvest::gather(CodeTime now, const Deliver& deliver) {
  std::size_t waiting = 0;
  for (const Program& program : tree_.programs()) {
    waiting += program.held.waitingBytes();
  }
  const bool pressed =
      waiting > (options_.isRecording ? kRecordingWaitingBytes : kDaemonWaitingBytes);
  if (pressed) {
    problems_.note("some samples could not wait any longer for the names of generated code");
  }
  if (!tree_.programs().empty()) {
    noteAgents();
  }
  Batch batch(*this, deliver);
  for (Program& program : tree_.programs()) {
    gatherFrom(program, now, pressed, batch);
  }
  for (const ProcessTree::Gap& gap : tree_.takeGaps()) {
    batch.add(gap);
  }
  batch.finish();
  tree_.programs().remove_if([&](const Program& program) {
    if (isOver(program, now) && options_.onProgramEnd) {
      options_.onProgramEnd(program);
    }
    return isOver(program, now);
  });
  if (now == kForever) {
    if (Profile timelines = timelines_.take(); !timelines.records.empty()) {
      deliver(std::move(timelines));
    }
  }
}

void Harvest::fill(NativeStatus& status) const {
  status.samples = samples_;
  status.unresolvedSamples = unresolvedSamples_;
  status.processes = std::ranges::count_if(tree_.programs(), [](const Program& program) {
    return program.end == kForever && !program.service.empty() && program.agentUntil != kForever;
  });
}

}  // namespace hotframe
