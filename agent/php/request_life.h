// The extension's state for one PHP thread, and how it follows requests, forks and execs.
// No method lets an exception out.
#pragma once

#include <memory>
#include <optional>

#include "agent/core/sampler.h"
#include "agent/php/configuration.h"
#include "agent/php/error_log.h"
#include "agent/php/php_thread.h"

namespace hotframe::php {

class RequestLife {
 public:
  ~RequestLife();

  // In MINIT.
  static void watchForks() noexcept;

  Configuration& configuration() noexcept { return configuration_; }
  EngineWork& engineWork() noexcept { return engineWork_; }
  // Why a thread that should be sampled, or sampled natively, is not.
  const std::string& failure() const noexcept { return failure_; }

  // True if the request is sampled.
  bool startRequest() noexcept;
  // The engine has shut the request's code down.
  void endRequest() noexcept;

  // Null unless the thread is being sampled.
  agent::Sampler* sampler() noexcept {
    if (interrupted_) [[unlikely]] {
      resume();
    }
    return sampler_ && sampler_->busy() ? sampler_.get() : nullptr;
  }
  // Only while there is a sampler.
  PhpStackReader& reader() noexcept { return thread_->ownReader(); }
  void checkEngine() noexcept { thread_->checkEngine(); }
  std::string_view engineFault() const noexcept { return thread_->fault(); }

  void takeSamples() noexcept {
    if (agent::Sampler* active = sampler()) {
      active->takeSamples();
    }
  }

  // Runs `action` with the sampler, if there is one.
  template <typename Action>
  void withSampler(const Action& action) noexcept {
    if (agent::Sampler* active = sampler()) {
      guarded([&] { action(*active); });
    }
  }

  // Delivers everything, as at the end of the process. Sampling resumes by itself.
  void prepareForExec() noexcept;

 private:
  template <typename Action>
  static void guarded(const Action& action) noexcept {
    try {
      action();
    } catch (const std::exception& error) {
      logOnce(error.what());
    }
  }

  bool ensureSampler();
  void startNativeSamples();
  void resume() noexcept;
  void abandonAfterFork() noexcept;

  std::unique_ptr<agent::Sampler> sampler_;
  PhpThread* thread_ = nullptr;  // lives at least as long as sampler_
  std::optional<agent::Sampler::Work> interrupted_;
  EngineWork engineWork_;
  Configuration configuration_;
  std::string failure_;
  agent::Instant nextAttempt_{};
};

RequestLife& currentThread() noexcept;

}  // namespace hotframe::php
