// The extension's state for one PHP thread, and how it follows requests, forks and execs.
// No method lets an exception out.
#pragma once

#include <memory>
#include <optional>

#include "agent/core/sampler.h"
#include "agent/php/configuration.h"
#include "agent/php/error_log.h"
#include "agent/php/errors/error_watch.h"
#include "agent/php/frameworks/jobs.h"
#include "agent/php/frameworks/route_watch.h"
#include "agent/php/memory/memory_watch.h"
#include "agent/php/php_thread.h"
#include "agent/php/servers/strands.h"

namespace hotframe::php {

class RequestLife {
 public:
  ~RequestLife();

  // In MINIT.
  static void watchForks() noexcept;

  Configuration& configuration() noexcept { return configuration_; }
  EngineWork& engineWork() noexcept { return engineWork_; }
  SourceNames& sourceNames() noexcept { return sourceNames_; }
  RouteWatch& routeWatch() noexcept { return routeWatch_; }
  ErrorWatch& errors() noexcept { return errors_; }
  Jobs& jobs() noexcept { return jobs_; }
  Strands& strands() noexcept { return strands_; }
  MemoryWatch& memory() noexcept { return memory_; }
  // Why a thread that should be sampled, or have a CPU timer, does not.
  const std::string& failure() const noexcept { return failure_; }

  // True if the request is sampled.
  bool startRequest() noexcept;
  // The last moment at which its code and its variables are there.
  void stopRequest() noexcept;
  // The engine has shut the request's code down.
  void endRequest() noexcept;
  void statusSent(std::uint32_t status) noexcept;
  // Of the request or job, were it to end now.
  agent::Sampler::Result result() const noexcept;

  // Null unless the thread is being sampled.
  [[gnu::always_inline]] agent::Sampler* sampler() noexcept {
    resume();
    return sampler_ && sampler_->busy() ? sampler_.get() : nullptr;
  }
  // For a thread that rests between turns. Null if it cannot be sampled.
  agent::Sampler* samplerForWaking() noexcept {
    guarded([this] { ensureSampler(); });
    return sampler_.get();
  }
  // Only while there is a sampler.
  PhpThread& thread() noexcept { return *thread_; }
  PhpStackReader& reader() noexcept { return thread_->ownReader(); }

  void onInterrupt() noexcept {
    if (agent::Sampler* active = sampler()) {
      active->onInterrupt();
      memory_.onTick();
      routeWatch_.lookIfDue(RouteWatch::When::kAtTicks);
    }
  }
  void takeSamples() noexcept {
    if (agent::Sampler* active = sampler()) {
      active->takeSamples();
    }
  }

  template <typename Action>
  static void guarded(const Action& action) noexcept {
    try {
      action();
    } catch (const std::exception& error) {
      logOnce(error.what());
    }
  }

  // Runs `action` with the sampler, if there is one.
  template <typename Action>
  void withSampler(const Action& action) noexcept {
    if (agent::Sampler* active = sampler()) {
      guarded([&] { action(*active); });
    }
  }

  // The program is about to handle or block the signal of the CPU timer.
  void yieldCpuSignal() noexcept;

  // The thread is idle in between, as it is between requests.
  void pause();
  void unpause() noexcept;

  // Delivers everything and ends the agent's threads, as at the end of the process.
  void suspend() noexcept;
  // Goes on after suspend() or, in the child, after a fork.
  [[gnu::always_inline]] void resume() noexcept {
    if (interrupted_) [[unlikely]] {
      restart();
    }
  }

 private:
  bool ensureSampler();
  void startCpuTimer(bool native);
  [[gnu::noinline]] void restart() noexcept;
  void stayOut(const char* reason);
  void abandonAfterFork() noexcept;

  SourceNames sourceNames_;  // outlives sampler_, whose readers use it
  std::unique_ptr<agent::Sampler> sampler_;
  PhpThread* thread_ = nullptr;  // lives at least as long as sampler_
  std::optional<agent::Sampler::Work> interrupted_;
  std::optional<agent::Sampler::Work> paused_;
  RouteWatch routeWatch_;
  Jobs jobs_;
  Strands strands_;
  ErrorWatch errors_;
  MemoryWatch memory_;
  EngineWork engineWork_;
  Configuration configuration_;
  std::string failure_;
  agent::Instant nextAttempt_{};
  std::uint32_t sentStatus_ = 0;
  bool hasYieldedSignal_ = false;
};

RequestLife& currentThread() noexcept;
// Whether its request is sampled, also while the thread is idle.
bool isProfiled() noexcept;

}  // namespace hotframe::php
