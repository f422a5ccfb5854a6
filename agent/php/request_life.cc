#include "agent/php/request_life.h"

#include <pthread.h>

#include <mutex>

#include "agent/core/agent.h"
#include "agent/core/os/confinement.h"
#include "agent/php/interrupts.h"
#include "agent/php/web_request.h"

namespace hotframe::php {
namespace {

using namespace std::chrono_literals;

// The samplers own the agent. A forked child gets a new one of these and leaves the old one alone.
struct ProcessAgent {
  std::mutex mutex;
  std::weak_ptr<agent::Agent> agent;
};
ProcessAgent* processAgent = nullptr;

// A fork can come from a thread that PHP does not know, where it has no globals to look this up in.
thread_local RequestLife* sampledThread = nullptr;

agent::Runtime thisRuntime() {
  return {"php", zend_get_module_version("standard"), sapi_module.name};
}

// How much more the request may allocate, or zero if it has no limit.
std::uint64_t roomOfHeap() {
  return std::max<zend_long>(PG(memory_limit) - static_cast<zend_long>(zend_memory_usage(true)), 0);
}

std::shared_ptr<agent::Agent> sharedAgent(const agent::Settings& settings) {
  if (processAgent == nullptr) {
    throw std::bad_alloc();
  }
  const std::lock_guard lock(processAgent->mutex);
  std::shared_ptr<agent::Agent> shared = processAgent->agent.lock();
  if (!shared) {
    agent::requireRoomForAgent(roomOfHeap());
    shared = agent::Agent::start(settings, thisRuntime());
    processAgent->agent = shared;
  }
  return shared;
}

}  // namespace

RequestLife::~RequestLife() {
  if (sampledThread == this) {
    sampledThread = nullptr;
  }
}

void RequestLife::watchForks() noexcept {
  // An Apache reload runs MINIT again, and fork handlers cannot be removed.
  if (processAgent == nullptr) {
    processAgent = new (std::nothrow) ProcessAgent;
    pthread_atfork(nullptr, nullptr, [] {
      processAgent = new (std::nothrow) ProcessAgent;
      if (sampledThread != nullptr) {
        sampledThread->abandonAfterFork();
      }
    });
  }
}

// Most forks are followed by an exec, so nothing starts until the child runs PHP code again.
void RequestLife::abandonAfterFork() noexcept {
  memory_.abandon();
  const agent::Sampler* parents = sampler_.release();
  if (parents != nullptr && parents->busy()) {
    guarded([&] { interrupted_ = parents->work(); });
    if (reasonNotToInterrupt().empty()) {
      raise(EG(vm_interrupt));
    }
  }
}

void RequestLife::pause() {
  paused_ = sampler_->work();
  sampler_->end(result());
}

void RequestLife::unpause() noexcept {
  if (sampler_) {
    reader().forgetRequest();  // it has not been told of the scripts that were loaded meanwhile
  }
  interrupted_ = std::exchange(paused_, std::nullopt);
  resume();
}

void RequestLife::suspend() noexcept {
  jobs_.wake();
  withSampler([this](agent::Sampler& active) {
    interrupted_ = active.work();
    memory_.suspend();
    active.end(result());
    sampler_.reset();
  });
}

void RequestLife::restart() noexcept {
  const agent::Sampler::Work work = *std::exchange(interrupted_, std::nullopt);
  guarded([&] {
    if (ensureSampler()) {
      sampler_->resume(work);
      memory_.resume(*sampler_);
    }
  });
}

bool RequestLife::ensureSampler() {
  if (sampler_ || agent::Clock::now() < nextAttempt_) {
    return sampler_ != nullptr;
  }
  try {
    const agent::Settings& settings = configuration_.settings();
    std::shared_ptr<agent::Agent> shared = sharedAgent(settings);
    auto thread = std::make_unique<PhpThread>(engineWork_, sourceNames_, memory_.stretchEnds());
    thread_ = thread.get();
    sampler_ = std::make_unique<agent::Sampler>(std::move(shared), std::move(thread));
    sampledThread = this;
    failure_.clear();
    startCpuTimer(settings.native);
  } catch (const std::exception& error) {
    stayOut(error.what());
  }
  return sampler_ != nullptr;
}

void RequestLife::stayOut(const char* reason) {
  nextAttempt_ = agent::Clock::now() + 1min;
  if (failure_ != reason) {
    failure_ = reason;
    logOnce(failure_ + "; running unprofiled");
    agent::Agent::refuse(configuration_.settings(), thisRuntime(), failure_);
  }
}

void RequestLife::startCpuTimer(bool native) {
  try {
    if (!hasYieldedSignal_) {
      sampler_->startCpuTimer(native);
    }
  } catch (const std::runtime_error& error) {
    failure_ = error.what();
    if (native) {
      logOnce("PERF_NATIVE is off: " + failure_);
    }
  }
}

void RequestLife::yieldCpuSignal() noexcept {
  if (!std::exchange(hasYieldedSignal_, true) && sampler_) {
    sampler_->yieldCpuSignal();
  }
}

bool RequestLife::startRequest() noexcept {
  // Opcache's preloading is a request too, in a process that has yet to fork its workers.
  if (php_during_module_startup()) {
    return false;
  }
  sentStatus_ = 0;
  guarded([this] {
    const agent::PageBatch pages;
    const bool changed = configuration_.update();
    const agent::Settings& settings = configuration_.settings();
    if (settings.interval == 0ns || !ensureSampler()) {
      return;
    }
    if (changed) {
      sampler_->agent().collector().configure(settings);
    }
    engineWork_.gc.store(EngineWork::kNone, std::memory_order_relaxed);
    engineWork_.compile.store(EngineWork::kNone, std::memory_order_relaxed);
    sampler_->begin(settings.grouping, currentWebRequest(settings.idHeaders));
    memory_.startRequest(*sampler_, settings.memoryShare);
    engineWork_.startsAndEnds |= 1;
  });
  return sampler() != nullptr;
}

void RequestLife::statusSent(std::uint32_t status) noexcept {
  sentStatus_ = status;
  withSampler([&](agent::Sampler& active) { errors_.onStatusSent(active, status); });
}

void RequestLife::stopRequest() noexcept {
  jobs_.wake();
  withSampler([this](agent::Sampler& active) { errors_.stopRequest(active); });
  routeWatch_.lookIfDue(RouteWatch::When::kAtTheEnd);
  routeWatch_.lookAgain(RouteWatch::When::kNever);
  takeSamples();
  memory_.stopRequest();
  engineWork_.startsAndEnds += engineWork_.startsAndEnds % 2;
}

void RequestLife::endRequest() noexcept {
  interrupted_.reset();
  if (agent::Sampler* active = sampler()) {
    // Before, because the code has been freed, and after, because a last note may have named some.
    reader().forgetRequest();
    agent::Sampler::Result last = result();
    last.failIf(jobs_.endedBadly());
    active->end(last);
    reader().forgetRequest();
  }
  memory_.endRequest();
  routeWatch_ = {};
  jobs_ = {};
  errors_ = {};
  engineWork_.hookRunner.store(0, std::memory_order_relaxed);
  engineWork_.hookTable.store(0, std::memory_order_relaxed);
  sourceNames_.templates().requestEnded();
  if (sourceNames_.pilingUp()) {
    const auto alone =
        sampler_ ? sampler_->tryToExcludeReaders() : std::unique_lock<agent::NoteBook>();
    if (!sampler_ || alone) {
      sourceNames_.clear();
    }
  }
}

agent::Sampler::Result RequestLife::result() const noexcept {
  return {.peakMemory = zend_memory_peak_usage(false),
          .status = sentStatus_ != 0 ? sentStatus_ : statusToBeSent(),
          .outcome = errors_.ending(),
          .memoryGrowth = memory_.growth()};
}

}  // namespace hotframe::php
