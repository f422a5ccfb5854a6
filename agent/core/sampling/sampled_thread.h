// What the application's thread, the ticker and the collector share about one sampled thread.
//
// Its CPU timer's signal notes where it computes, and the ticker where it waits. Without that
// signal the ticker notes both. In a long wait the thread dozes: it takes no ticks, and whoever
// next holds its notes adds the time that has passed.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <optional>

#include "agent/core/os/shared_pages.h"
#include "agent/core/sampling/cpu_timer.h"
#include "agent/core/sampling/event_ring.h"
#include "agent/core/sampling/function_catalog.h"
#include "agent/core/sampling/note_book.h"
#include "agent/core/sampling/state_probe.h"
#include "agent/core/sampling/tick_schedule.h"

namespace hotframe::agent {

class SampledThread final : private CpuTimer::Listener {
 public:
  // On the thread itself. Its timer sends that signal to the ticker, with this object's address.
  SampledThread(std::unique_ptr<Interpreter> interpreter, std::uint32_t number, pid_t ticker,
                int signal, Nanos interval)
      : interpreter_(std::move(interpreter)),
        number_(number),
        usualInterval_(interval),
        schedule_({ticker, signal, this}, interval) {}

  Interpreter& interpreter() const { return *interpreter_; }
  std::uint32_t number() const { return number_; }
  NoteBook& notes() { return notes_; }
  EventRing& events() { return events_; }
  FunctionCatalog& functions() { return functions_; }
  ring::Memory& memory() const { return *static_cast<ring::Memory*>(pages_.address()); }
  const Descriptor& memoryFile() const { return pages_.descriptor(); }
  const StateProbe& probe() const { return probe_; }
  // Zero while paused.
  Nanos interval() const noexcept { return schedule_.interval(); }
  // That of the spans which are not watched.
  Nanos usualInterval() const noexcept { return usualInterval_; }

  // The thread itself.

  void becomeBusy(Instant now) noexcept;
  void becomeIdle(Instant now) noexcept;
  void openSpan(Instant now) noexcept;
  // None for a span that was too short to have waited.
  std::optional<ring::SpanClocks> closeSpan(Instant now) noexcept;
  void enter(std::uint64_t span, std::uint32_t epoch) noexcept {
    span_.store(span, std::memory_order_release);
    epoch_.store(epoch, std::memory_order_release);
  }
  void addOwnCost(Nanos cost) noexcept {
    ownCost_.fetch_add(cost.count(), std::memory_order_relaxed);
  }
  // True if that is a change, which the ticker has yet to follow.
  bool setWatched(bool isWatched) noexcept {
    return isWatched_.load(std::memory_order_relaxed) != isWatched &&
           isWatched_.exchange(isWatched) != isWatched;
  }
  // If it was dozing.
  void wake() noexcept;

  // Any thread.

  Instant busySince() const noexcept { return busySince_.load(); }
  bool busy() const noexcept { return busySince() != Instant{}; }
  Instant lastBusy() const noexcept { return lastBusy_.load(std::memory_order_relaxed); }
  bool isDozing() const noexcept { return dozingSince().load() != Instant{}; }
  // What the ticker's last interrupt stood for. Any time that the thread wanted a core counts as
  // kCpu if there is no CPU timer to sample that, and as kRunnable if there is.
  ThreadState stateAtInterrupt() const noexcept {
    return stateAtInterrupt_.load(std::memory_order_relaxed);
  }
  // Its CPU clock as the last tick read it, which spares the thread a system call.
  Nanos cpuAtTick() const noexcept {
    return std::max(cpuAtSignal_.load(std::memory_order_relaxed),
                    cpuAtInterrupt_.load(std::memory_order_relaxed));
  }
  // The time that the thread has spent taking samples.
  Nanos ownCost() const noexcept { return Nanos(ownCost_.load(std::memory_order_relaxed)); }

  // The name of a function in which a server waits for work, or null.
  void setIdleFunction(const char* name) noexcept { idleFunction_.store(name); }
  const char* idleFunction() const noexcept { return idleFunction_.load(); }

  // The program has code that may give a span a route.
  void expectRoutes() noexcept { expectsRoutes_.store(true, std::memory_order_relaxed); }
  bool expectsRoutes() const noexcept { return expectsRoutes_.load(std::memory_order_relaxed); }

  void lose(LossCause cause, Nanos weight, std::uint64_t requests = 0) const noexcept;
  // For ticks of the present span, which its other samples must then not make up for.
  void loseTicks(LossCause cause, Nanos weight) noexcept;
  struct Loss {
    Nanos weight;
    std::uint64_t requests;
  };
  Loss takeLoss(LossCause cause) const noexcept;
  // Only measures count, and a level times its seconds. The cause is a full buffer or no daemon.
  void lose(LossCause cause, const ring::ReadingHead& reading) const noexcept;
  std::uint64_t takeLoss(LossCause cause, ring::Reading what) const noexcept;
  bool hasLosses() const noexcept;

  // With the notes locked, if it is dozing: notes the wait so far.
  void noteDoze(Instant now) noexcept;

  // On the thread, with the ticker kept out. Throws std::runtime_error.
  void startCpuTimer(bool withAddresses);
  // The same, before the application takes or blocks that timer's signal.
  void yieldCpuSignal() noexcept;
  // Null if the ticker samples its CPU time.
  const CpuTimer* cpuTimer() const noexcept {
    return cpuTimer_ && !cpuTimer_->hasYielded() ? &*cpuTimer_ : nullptr;
  }
  // For a thread that is leaving, with its notes locked and the ticker kept out: counts the ticks
  // that will now never become samples.
  void leave() noexcept;

  // The ticker.

  void setInterval(Nanos usual, Nanos whenWatched) noexcept;
  // True if the collector should come and read the notes, since the thread does not.
  bool onTimer() noexcept;
  // For a busy thread. True if it has begun to doze.
  bool tick(Instant now, Nanos interval, std::uint32_t count) noexcept;

 private:
  // Most stacks fit. Of a deeper one, the thread finds the rest at the interrupt.
  static constexpr std::size_t kNoteDepth = 128;

  std::atomic_ref<Instant> dozingSince() const noexcept {
    return std::atomic_ref(memory().head.dozingSince);
  }
  Nanos busyTime(Instant now) const noexcept;
  ring::SpanClocks spanClocks(Instant now, Nanos cpu) const noexcept;
  void observe(const ring::SpanClocks& clocks) noexcept;
  bool signalsCome() const noexcept {
    return cpuTimer() != nullptr && !signalsAreMissing_.load(std::memory_order_relaxed);
  }
  void checkSignals(Nanos cpu) noexcept;
  void beforeInterrupt(ThreadState state, Nanos cpu) noexcept;
  void resumeIfWanted(Instant now) noexcept;

  void onCpuTick(const CpuTimer::Tick& tick) noexcept override;
  void takeNote(Nanos cpu) noexcept;
  Ticks lastTickAt(Instant time, Nanos cpu, Nanos interval) const noexcept;
  void placeRunnable(const StateProbe::Reading& reading, Nanos mostMoved) noexcept;
  void owe(ThreadState state, Nanos weight) noexcept;
  // These need the notes locked. They add that much, in ticks like `last` and up to it.
  void addOwed(const Ticks& last, NotedStack stack) noexcept;
  void addNote(Ticks last, ThreadState state, Nanos weight, NotedStack stack) noexcept;
  bool beginDoze(Instant now, Nanos cpu) noexcept;
  std::uint32_t takeDozedTicks(Instant now, Nanos cpu) noexcept;

  const std::unique_ptr<Interpreter> interpreter_;
  const std::uint32_t number_;
  std::atomic<Nanos> usualInterval_;
  const SharedPages pages_{sizeof(ring::Memory)};

  alignas(64) std::atomic<Instant> busySince_{};
  std::atomic<Instant> lastBusy_{};
  std::atomic<Nanos> finishedBusyTime_{};
  std::atomic<std::uint64_t> span_ = 0;
  std::atomic<std::uint32_t> epoch_ = 0;
  std::atomic<std::uint32_t> gaps_ = 0;
  std::atomic<Instant> spanStart_{};
  std::atomic<Nanos> cpuAtSpanStart_{};
  // The span's clocks when the schedule last heard of them.
  std::atomic<Nanos> observedComputing_{};
  std::atomic<Nanos> observedWaiting_{};
  std::atomic<Nanos> cpuAtSignal_{};
  std::atomic<Nanos> cpuAtInterrupt_{};
  std::atomic<Nanos::rep> ownCost_{};
  // By state: time that the ticker has measured, and that goes to the next stack to be noted.
  std::array<std::atomic<Nanos::rep>, 3> owed_{};
  // Waiting for a core: the ticker's own until `placeRunnable` decides, and then perhaps for the
  // next sample of computing.
  Nanos undecidedRunnable_{};
  std::atomic<Nanos::rep> runnableOfComputing_{};
  std::atomic<bool> signalsAreMissing_ = false;
  std::atomic<ThreadState> stateAtInterrupt_ = ThreadState::kBlocked;
  std::atomic<bool> crowded_ = false;
  std::atomic<bool> isWatched_ = false;
  std::atomic<bool> expectsRoutes_ = false;
  std::atomic<const char*> idleFunction_ = nullptr;
  bool trafficIsSparse_ = false;  // going by the gap before this request
  bool withAddresses_ = false;
  TickSchedule schedule_;
  std::optional<CpuTimer> cpuTimer_;
  alignas(64) NoteBook notes_{memory().head.unreadWeight};
  // The last that a note has, under their lock.
  std::uint64_t heapBytes_ = 0;
  std::uint64_t spanOfHeapBytes_ = 0;
  FunctionCatalog functions_{memory().functions, &memory().calls};
  EventRing events_{memory()};
  std::array<NotedFrame, kNoteDepth> signalledFrames_{};

  // The ticker's own. While the thread dozes, they belong to whoever holds the notes.
  alignas(64) StateProbe probe_;
  Nanos cpuAtNote_{-1};
  NotedStack noted_;
  std::uint64_t notedSpan_ = 0;
  std::uint32_t notedEpoch_ = 0;
  std::array<NotedFrame, kNoteDepth> notedFrames_{};
};

}  // namespace hotframe::agent
