// The application's side of the agent, for one of its threads. Only that thread calls it, and it
// never waits for room: what does not fit into the monitor is counted as lost.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "agent/core/calls/call_recorder.h"
#include "agent/core/context/label_set.h"
#include "agent/core/context/route_namer.h"
#include "agent/core/context/settings.h"
#include "agent/core/context/watch.h"
#include "agent/core/errors/error_tally.h"
#include "agent/core/os/chance.h"
#include "agent/core/sampling/sampled_thread.h"

namespace hotframe::agent {

class Agent;

class Sampler final : private CallRecorder::Outlet {
 public:
  // What a web server knows before the script runs. All empty for anything else.
  struct WebRequest {
    std::string_view method;
    std::string_view uri;
    RequestIds ids{};
  };
  struct Result {
    std::uint64_t peakMemory = 0;
    std::uint32_t status = 0;
    Outcome outcome = Outcome::kOk;  // unless its status says otherwise
    std::int64_t memoryGrowth = 0;

    void failIf(bool failed) {
      outcome = failed && outcome == Outcome::kOk ? Outcome::kError : outcome;
    }
  };

  // What the thread is working on. It outlives a sampler that a fork or a failed exec has ended.
  struct Work {
    Grouping grouping;
    std::string script;
    std::string method;
    std::string requestId;
    std::string traceId;
    std::string spanId;
    ring::SpanMarks marks;
    Route route;
    LabelSet labels;
    LabelSet labelsOutsideJobs;
    bool inJob = false;
    bool routeWasOffered = false;
    const char* idleFunction = nullptr;
  };

  // What a span has taken in its earlier turns.
  struct Earlier {
    Nanos cpu{};
    std::uint64_t peakMemory = 0;
    std::int64_t memoryGrowth = 0;
  };
  // A span that waits while others have the thread, as in a suspended fiber.
  struct Aside {
    const Sampler* sampler = nullptr;
    Work work;
    ring::SpanStart start{};
    Instant since{};
    Earlier earlier;
    Nanos inCalls{};
    bool isRequest = false;
  };

  Sampler(std::shared_ptr<Agent> agent, std::unique_ptr<Interpreter> interpreter);
  ~Sampler();

  // From now on a signal on this thread samples its CPU time. Throws std::runtime_error.
  void startCpuTimer(bool withAddresses);
  // The application is about to take or block that signal.
  void yieldCpuSignal() noexcept;
  const SampledThread& thread() const noexcept { return *thread_; }

  // The thread is sampled between these two.
  void begin(const Grouping& grouping, const WebRequest& request);
  void end(Result result) noexcept;
  bool busy() const noexcept { return busy_; }
  // By the daemon.
  bool isPaused() const noexcept;

  // Divide the time between begin and end into jobs, each counted as a request.
  void beginJob(std::string_view route, Result previous);
  void endJob(Result result);

  // Spans that take turns. One of the next three follows `setAside` at once. After `rest` or `end`
  // the thread is idle until one of the other two.
  void setAside(Aside& aside, const Result& result) noexcept;
  void rest() noexcept;
  // With `showsWait`, the thread's stack is the span's, and a request's time aside is a wait there.
  void takeUp(Aside& aside, bool showsWait);
  void beginBeside(const Work& script, const LabelSet& labels, const WebRequest& request);
  void leaveUncounted(Aside& aside) noexcept;
  // What has run so far was a server's start-up, and is no request.
  void becomeScript();
  // A wait in the built-in function of that name, which must last, is idle time.
  void setIdleFunction(const char* name) noexcept {
    thread_->setIdleFunction(work_.idleFunction = name);
  }
  bool isRequest() const noexcept { return thread_->memory().head.request != 0; }

  const Work& work() const noexcept { return work_; }
  // In place of begin: goes on under the same route and labels, without counting the request again.
  void resume(const Work& work);
  Agent& agent() const noexcept { return *agent_; }
  Interpreter& interpreter() const noexcept { return thread_->interpreter(); }
  // A thread that makes no calls has none. Throws std::bad_alloc.
  CallRecorder& calls() { return calls_ ? *calls_ : startCalls(); }
  // The same for errors.
  ErrorTally& errors() {
    return errors_ ? *errors_ : *(errors_ = std::make_unique<ErrorTally>(calls()));
  }
  ErrorTally* errorsIfAny() const noexcept { return errors_.get(); }
  // Should the span fail, then of the error that has these names. Throws std::bad_alloc.
  void putFailure(const CallSite& site);
  std::uint64_t spanNumber() const noexcept { return span_.number; }

  void setScript(std::string_view path);
  // Also makes a plain script count as a request.
  void setRoute(std::string_view route);
  // A framework's name for a web request or a script. It gives way to all that the user has set.
  void offerRoute(std::string_view route);
  // A script that is no request becomes one under its file's name, so that its failure is kept.
  void countAsRequest();
  // The span turns out to be only what comes before a job, and no request of its own.
  void leaveUncounted() noexcept { thread_->memory().head.request = 0; }
  // The program has been seen to have code that may call setRoute.
  void expectRoutes() noexcept { thread_->expectRoutes(); }
  bool expectsRoutes() const noexcept { return thread_->expectsRoutes(); }
  bool setLabel(std::string_view key, std::optional<std::string_view> value);
  void setLabels(const LabelSet& labels);
  // For a server that tells them just after the request has begun.
  void setIds(const RequestIds& ids);
  void setTrace(std::string_view trace, std::string_view span);
  void keep() noexcept;
  // The span is watched, and the budget has room for sampling all its allocations.
  bool watchesMemory() const noexcept;

  void onInterrupt() noexcept {
    takeSamples();
    flushErrors();
    if (watchVersion_ == 0) {
      joinWatch();
    }
  }
  // Turns any waiting notes into samples. Call it before the interpreter reuses memory that they
  // may point to.
  void takeSamples() noexcept {
    if (thread_->isDozing()) [[unlikely]] {
      wake();
    }
    if (!thread_->notes().empty()) {
      readNotes();
    }
  }

  // Keeps every other reader of the thread's stack out, if none is at work right now.
  std::unique_lock<NoteBook> tryToExcludeReaders() noexcept {
    return {thread_->notes(), std::try_to_lock};
  }
  // For a stack that cannot be had later, such as an allocation's. The ticker has the lock for a
  // microsecond at each tick, and this gives up after some hundred.
  std::unique_lock<NoteBook> excludeReaders() noexcept { return thread_->notes().lockPatiently(); }

  // These need the other readers to be kept out. A function's id lasts at least that long.
  FunctionSink& functionSink() noexcept;
  // The ids of functions last for as long as this stays the same.
  std::uint32_t namesVersion() const noexcept { return thread_->functions().timesCleared(); }
  // The stack as it is now, on top of which the caller may put a marker. It lasts until the next.
  std::span<const Frame> liveFrames(const FunctionText* marker = nullptr) noexcept;

  // For the present span and labels, and at the present time unless it has one. With frames, the
  // other readers must have been kept out since those were named. What does not fit counts as lost.
  // With a route it is of that route and of no span, and the thread may be idle.
  void putReading(ring::ReadingHead reading, std::span<const Frame> frames,
                  std::optional<std::string_view> route = std::nullopt) noexcept;
  // For one that cannot be taken.
  void loseReading(const ring::ReadingHead& reading) noexcept {
    thread_->lose(LossCause::kBufferFull, reading);
  }

 private:
  static constexpr unsigned bit(EventType type) { return 1U << static_cast<unsigned>(type); }

  void resetMarks(const RequestIds& ids);
  void announceMarks() noexcept;
  bool isWatched() const noexcept { return work_.marks.watchInterval != Nanos{}; }
  bool fitsWatch() const noexcept;
  // By what is known of the span so far. True if that has changed its marks.
  bool decideOnWatch(Instant now) noexcept;
  void joinWatch() noexcept;
  void setGrouping(const Grouping& grouping);
  const Route& routeOf(std::string_view uri);
  void rename(std::string_view route, bool offered);
  void setRequest(const WebRequest& request);
  void becomeBusy(bool isRequest);
  void getBusy(Instant now) noexcept;
  void announceLabels() noexcept;
  // Its clocks start at `since`.
  void openTurn(Instant now, Instant since, bool isRequest) noexcept;
  // Returns its CPU time.
  Nanos closeTurn(Instant now) noexcept;
  void putWait(Instant since, Instant now) noexcept;
  [[gnu::noinline]] void wake() noexcept;
  [[gnu::noinline]] void readNotes() noexcept;
  bool putSample(const Ticks& ticks) noexcept;
  void openSpan(Instant now, bool isRequest) noexcept;
  void openOwnSpan(Instant now, std::string_view route, bool isRequest);
  void closeSpan(Instant now, Result result) noexcept;
  CallRecorder& startCalls();
  void flushErrors() noexcept {
    if (errors_) {
      errors_->flush();
    }
  }
  void flushCalls() noexcept;
  std::optional<std::uint32_t> announcedEpoch() noexcept override;
  bool putCalls(std::string_view entries, std::uint32_t generation) noexcept override;
  // Sends what the collector has not been told yet. False if some of it did not fit.
  bool putPending() noexcept;
  bool put(EventType type, std::initializer_list<std::string_view> parts) noexcept;

  const std::shared_ptr<Agent> agent_;
  const std::shared_ptr<SampledThread> thread_;
  StackReader& reader_;
  std::uint32_t catalogClearings_ = 0;  // that the reader knows of
  bool busy_ = false;
  std::size_t bytesSinceCall_ = 0;  // put since the collector was last woken for them

  // A set bit stands for an event type whose present content the collector lacks.
  unsigned pending_ = 0;
  Work work_;
  Watch watch_;
  std::uint32_t watchVersion_ = 0;
  LabelSet configuredLabels_;
  RouteNamer routeNamer_;
  std::string lastUri_;
  Route routeOfLastUri_;
  ring::SpanStart span_{};
  EventRing::Position begin_ = 0;  // of the span's kBegin
  std::uint32_t epoch_ = 0;
  Instant turnStart_{};
  Earlier earlier_;
  Chance chance_{static_cast<std::uint64_t>(Clock::now().time_since_epoch().count())};
  std::unique_ptr<CallRecorder> calls_;
  std::unique_ptr<ErrorTally> errors_;

  Stack stack_;
  PackedFrames packedFrames_;
};

}  // namespace hotframe::agent
