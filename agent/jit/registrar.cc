#include "agent/jit/registrar.h"

#include <tuple>
#include <utility>

#include "agent/jit/jitdump_output.h"
#include "agent/jit/perf_map_output.h"
#include "agent/jit/platform.h"
#include "agent/jit/signpost_output.h"

namespace hotframe::jit {
namespace {

constexpr std::size_t kHurryBytes = std::size_t{128} << 10;
constexpr std::size_t kFullBytes = std::size_t{4} << 20;

// Asking is a system call. 0 until this thread has asked.
thread_local std::uint32_t ownThreadId = 0;

}  // namespace

int currentError() noexcept {
  try {
    throw;
  } catch (const std::system_error& error) {
    return error.code().value();
  } catch (const std::exception&) {
    return ENOMEM;
  }
}

void Registrar::start() {
  if (started_.load(std::memory_order_acquire)) {
    return;
  }
  const std::lock_guard lock(deliveryMutex_);
  if (started_) {
    return;
  }
  courier_ = std::make_unique<Courier>([this] { return deliver(); });
  started_ = true;
  for (const std::uint64_t kind :
       {HOTFRAME_JIT_DAEMON, HOTFRAME_JIT_PERF_MAP, HOTFRAME_JIT_JITDUMP}) {
    try {
      open(settings_.outputs & kind);
    } catch (const std::exception&) {
      noteFailure(currentError());
    }
  }
  // The system's log must not be used between a fork and an exec.
  if (std::unique_ptr<Output> signposts = isForked_ ? nullptr : openSignposts()) {
    outputs_.push_back(std::move(signposts));
  }
  // What a forked child has inherited. The daemon's output asks for it when it connects.
  live_.replay([this](const Record& load) { forEachOutput([&](Output& to) { to.add(load); }); });
}

void Registrar::open(std::uint64_t kind) {
  if (kind == HOTFRAME_JIT_DAEMON) {
    outputs_.push_back(std::make_unique<DaemonOutput>(settings_.socket, live_));
    daemon_ = static_cast<DaemonOutput*>(outputs_.back().get());
  } else if (kind == HOTFRAME_JIT_PERF_MAP) {
    outputs_.push_back(std::make_unique<PerfMapOutput>(settings_.directory));
  } else if (kind == HOTFRAME_JIT_JITDUMP) {
    outputs_.push_back(std::make_unique<JitdumpOutput>(settings_.directory));
  }
}

void Registrar::submit(Event event, const hotframe_jit_code* code) {
  start();
  event.thread = ownThreadId = ownThreadId != 0 ? ownThreadId : threadId();
  const std::size_t bytes = sizeof event + event.payloadBytes();
  std::unique_lock lock(queueMutex_);
  // Under the lock, so that records are in the order of their times.
  event.time = monotonicTime();
  const std::size_t before = queue_.size();
  if (before + bytes > queue_.capacity()) {
    queue_.reserve(before + bytes);  // so that no failure can leave half a record
  }
  appendPlain(event, queue_);
  if (code != nullptr) {
    appendPayload(*code, event, queue_);
  }
  lock.unlock();
  if (before + bytes >= kFullBytes) {
    deliver();
  } else if (before / kHurryBytes != (before + bytes) / kHurryBytes) {
    courier_->hurry();
  }
}

void Registrar::forEachOutput(auto action) noexcept {
  std::erase_if(outputs_, [&](const std::unique_ptr<Output>& output) {
    try {
      action(*output);
      return false;
    } catch (const std::exception&) {
      noteFailure(currentError());
      daemon_ = daemon_ == output.get() ? nullptr : daemon_;
      return true;
    }
  });
}

bool Registrar::deliver() noexcept {
  const std::lock_guard lock(deliveryMutex_);
  if (!started_) {
    return false;
  }
  {
    const std::lock_guard queueLock(queueMutex_);
    taken_.swap(queue_);
  }
  const LiveCode::Visitor pass = [this](const Record& record) {
    forEachOutput([&](Output& output) { output.add(record); });
  };
  for (std::string_view rest = taken_; !rest.empty();) {
    Record record{takePlain<Event>(rest), {}};
    record.payload = rest.substr(0, record.payloadBytes());
    rest.remove_prefix(record.payload.size());
    try {
      noteFailure(live_.apply(record, pass));
    } catch (const std::exception&) {
      noteFailure(currentError());
    }
  }
  forEachOutput([](Output& output) { output.write(); });
  const bool busy = !taken_.empty() || (daemon_ != nullptr && daemon_->status() == EAGAIN);
  taken_.clear();
  return busy;
}

int Registrar::flush() {
  start();
  deliver();
  const std::lock_guard lock(deliveryMutex_);
  return std::exchange(error_, 0);
}

int Registrar::daemonStatus() {
  start();
  deliver();
  const std::lock_guard lock(deliveryMutex_);
  return daemon_ != nullptr ? daemon_->status() : ENOTCONN;
}

int Registrar::close() noexcept {
  courier_.reset();
  deliver();
  const std::lock_guard lock(deliveryMutex_);
  forEachOutput([](Output& output) {
    output.finish();
    output.write();
  });
  return error_;
}

void Registrar::beforeFork() noexcept {
  deliveryMutex_.lock();
  queueMutex_.lock();
}

// Most forks are followed by an exec, so the child starts nothing yet. Its descriptors are closed
// already and the courier's thread is not there, so their owners must never be destroyed.
void Registrar::afterFork(bool inChild) noexcept {
  if (inChild) {
    for (std::unique_ptr<Output>& output : outputs_) {
      output.release()->abandon();
    }
    outputs_.clear();
    daemon_ = nullptr;
    std::ignore = courier_.release();
    started_ = false;
    isForked_ = true;
    error_ = 0;
    ownThreadId = 0;
  }
  queueMutex_.unlock();
  deliveryMutex_.unlock();
}

}  // namespace hotframe::jit
