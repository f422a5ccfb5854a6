#include "agent/php/frameworks/jobs.h"

#include <utility>

#include "agent/php/request_life.h"

namespace hotframe::php {
namespace {

// A command that goes on to run jobs is only their start-up.
void leaveCommandUncounted(agent::Sampler& sampler) {
  if (sampler.work().routeWasOffered && sampler.work().method.empty()) {
    sampler.leaveUncounted();
  }
}

}  // namespace

void Jobs::nameCommand(std::string_view name) noexcept {
  currentThread().withSampler([&](agent::Sampler& sampler) {
    if (!name.empty() && !leftToProgram_ && running_ == nullptr &&
        !std::exchange(isCommand_, true)) {
      sampler.offerRoute(name);
    }
  });
}

void Jobs::begin(std::string_view name, const void* kind) noexcept {
  wake();
  if (leftToProgram_ || (running_ != nullptr && running_ != kind)) {
    return;
  }
  currentThread().withSampler([&](agent::Sampler& sampler) {
    leaveCommandUncounted(sampler);
    agent::Sampler::Result previous = currentThread().result();
    previous.failIf(running_ != nullptr && failed_);
    sampler.beginJob(name, previous);
    running_ = kind;
    failed_ = false;
  });
}

void Jobs::end() noexcept {
  if (std::exchange(running_, nullptr) != nullptr) {
    currentThread().withSampler([&](agent::Sampler& sampler) {
      agent::Sampler::Result result = currentThread().result();
      result.failIf(failed_);
      sampler.endJob(result);
    });
  }
}

bool Jobs::endedBadly() const noexcept {
  return running_ != nullptr ? failed_ || EG(exit_status) != 0
                             : isCommand_ && !leftToProgram_ && EG(exit_status) != 0;
}

void Jobs::wait(LiveFrame loop) noexcept {
  currentThread().withSampler([&](agent::Sampler& sampler) {
    if (loop && !sampler.work().inJob) {
      leaveCommandUncounted(sampler);
      currentThread().pause();
      loop_ = loop.get();
      loopFunction_ = loop_->func;
    }
  });
  currentThread().memory().onWait();
}

void Jobs::wake() noexcept {
  if (std::exchange(loop_, nullptr) != nullptr) {
    currentThread().unpause();
  }
}

void Jobs::checkLoop() noexcept {
  for (LiveFrame frame = LiveFrame::top(); frame; frame = frame.caller()) {
    if (frame.get() == loop_ && loop_->func == loopFunction_) {
      return;
    }
  }
  wake();
}

void Jobs::leaveToProgram() noexcept {
  wake();
  currentThread().withSampler([&](agent::Sampler& sampler) {
    leaveCommandUncounted(sampler);
    if (running_ != nullptr) {
      sampler.leaveUncounted();
    }
  });
  running_ = nullptr;
  leftToProgram_ = true;
}

}  // namespace hotframe::php
