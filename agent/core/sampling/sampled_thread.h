// What the application's thread, the ticker and the collector share about one sampled thread.
#pragma once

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

namespace hotframe::agent {

class SampledThread final : private CpuTimer::Listener {
 public:
  // On the thread itself.
  SampledThread(std::unique_ptr<Interpreter> interpreter, std::uint32_t number)
      : interpreter_(std::move(interpreter)), number_(number) {}

  Interpreter& interpreter() const { return *interpreter_; }
  std::uint32_t number() const { return number_; }
  NoteBook& notes() { return notes_; }
  EventRing& events() { return events_; }
  FunctionCatalog& functions() { return functions_; }
  ring::Memory& memory() const { return *static_cast<ring::Memory*>(pages_.address()); }
  const Descriptor& memoryFile() const { return pages_.descriptor(); }
  const StateProbe& probe() const { return probe_; }

  // Written by the thread itself. Becoming busy is sequentially consistent because it races with
  // the ticker and the collector going to sleep: one side must see the other.
  void becomeBusy(Instant now) noexcept { busySince_.store(now); }
  void becomeIdle(Instant now) noexcept;
  void enter(std::uint64_t span, std::uint32_t epoch) noexcept {
    span_.store(span, std::memory_order_relaxed);
    epoch_.store(epoch, std::memory_order_release);
  }
  void addOwnCost(Nanos cost) noexcept {
    ownCost_.store(ownCost() + cost, std::memory_order_relaxed);
  }

  Instant busySince() const noexcept { return busySince_.load(); }
  bool busy() const noexcept { return busySince() != Instant{}; }
  Instant lastBusy() const noexcept { return lastBusy_.load(std::memory_order_relaxed); }
  // The time that the thread has spent taking samples.
  Nanos ownCost() const noexcept { return ownCost_.load(std::memory_order_relaxed); }

  // The program has code that may give a span a route.
  void expectRoutes() noexcept { expectsRoutes_.store(true, std::memory_order_relaxed); }
  bool expectsRoutes() const noexcept { return expectsRoutes_.load(std::memory_order_relaxed); }

  void lose(LossCause cause, Nanos weight, std::uint64_t requests = 0) const noexcept;
  struct Loss {
    Nanos weight;
    std::uint64_t requests;
  };
  Loss takeLoss(LossCause cause) const noexcept;
  // Only measures count, and a level times its seconds. The cause is a full buffer or no daemon.
  void lose(LossCause cause, const ring::ReadingHead& reading) const noexcept;
  std::uint64_t takeLoss(LossCause cause, ring::Reading what) const noexcept;
  bool hasLosses() const noexcept;

  // On the thread, with the ticker kept out. From then on the timer's signal samples the thread's
  // CPU time, and the ticker only the rest. Throws std::runtime_error.
  void startCpuTimer(Nanos interval);

  // The ticker.
  void setInterval(Nanos interval) noexcept;
  // The ticker. `count` exceeds 1 if the timer overran. True if the collector should come and read
  // the notes, since the thread does not.
  bool tick(Instant now, Nanos interval, std::uint32_t count) noexcept;
  // For a thread that is leaving, with its notes locked and the ticker kept out: counts the ticks
  // that will now never become samples.
  void loseUnsampled(Nanos tickerArrears) noexcept;

 private:
  // Most stacks fit. Of a deeper one, the thread finds the rest at the interrupt.
  static constexpr std::size_t kNoteDepth = 128;

  std::uint32_t dropTicksOfEarlierRequests(Instant now, Instant busySince, Nanos interval,
                                           std::uint32_t count) noexcept;
  void tickWhileRunning(Instant now, Nanos interval) noexcept;
  bool tickBesideCpuTimer(Instant now, Nanos interval, std::uint32_t count) noexcept;
  CpuTimer::Claim claimUnsignalledCpu(Nanos seen, Nanos interval) noexcept;
  void onCpuTick(std::uintptr_t address) noexcept override;
  std::uint32_t noteEndedWait(Instant now, Nanos interval, StateProbe::Reading& reading) noexcept;
  void takeNote() noexcept;
  Ticks takeCarried(Instant now, Nanos interval, ThreadState state) noexcept;
  void addPart(Ticks& ticks, ThreadState state, Nanos weight) noexcept;
  bool addNote(Ticks ticks, Nanos runnable) noexcept;

  const std::unique_ptr<Interpreter> interpreter_;
  const std::uint32_t number_;
  const SharedPages pages_{sizeof(ring::Memory)};

  alignas(64) std::atomic<Instant> busySince_{};
  std::atomic<Instant> lastBusy_{};
  std::atomic<Nanos> finishedBusyTime_{};
  std::atomic<std::uint64_t> span_ = 0;
  std::atomic<std::uint32_t> epoch_ = 0;
  std::atomic<bool> expectsRoutes_ = false;
  alignas(64) NoteBook notes_{memory().head.unreadWeight};
  alignas(64) std::atomic<Nanos> ownCost_{};
  FunctionCatalog functions_{memory().functions, &memory().calls};
  EventRing events_{memory()};

  // The ticker's own.
  alignas(64) StateProbe probe_;
  Nanos busyTimeAtTick_{};
  Nanos carriedWeight_{};
  std::uint32_t carriedTicks_ = 0;
  // The parts of that weight whose state is known already.
  Nanos carriedRunnable_{};
  Nanos carriedBlocked_{};
  bool likelyRunning_ = false;
  NotedStack noted_;
  std::uint64_t notedSpan_ = 0;
  std::uint32_t notedEpoch_ = 0;
  std::array<NotedFrame, kNoteDepth> notedFrames_{};
  Nanos cpuSinceCheck_{};

  std::optional<CpuTimer> cpuTimer_;
  std::atomic<bool> crowdedBySignals_ = false;
  // The signal handler's own, so that it takes little of a stack that may be nearly full.
  std::array<NotedFrame, kNoteDepth> signalledFrames_{};
};

}  // namespace hotframe::agent
