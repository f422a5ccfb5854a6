// What a handle is: callers copy records into a queue, and a courier takes them to the outputs.
// A caller that finds the queue full delivers it itself, so nothing is dropped and memory is
// bounded. Failures throw std::system_error or std::bad_alloc.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "agent/jit/courier.h"
#include "agent/jit/daemon_output.h"
#include "agent/jit/live_code.h"

namespace hotframe::jit {

class Registrar {
 public:
  struct Settings {
    std::uint64_t outputs;
    std::string socket;
    std::string directory;
  };

  explicit Registrar(Settings settings) : settings_(std::move(settings)) {}

  const Settings& settings() const { return settings_; }
  // Opens the outputs and starts the courier, unless this process has done so.
  void start();
  // `code` is a load's.
  void submit(Event event, const hotframe_jit_code* code);
  // These return 0 or an errno.
  int flush();
  int daemonStatus();
  int close() noexcept;

  // Returns whether there was anything to do.
  bool deliver() noexcept;

  void beforeFork() noexcept;
  void afterFork(bool inChild) noexcept;

 private:
  void open(std::uint64_t kind);
  // Runs the action on each output, and closes those that fail.
  void forEachOutput(auto action) noexcept;
  void noteFailure(int error) noexcept { error_ = error_ != 0 ? error_ : error; }

  const Settings settings_;
  std::atomic<bool> started_ = false;

  std::mutex queueMutex_;
  std::string queue_;

  // Guards the rest. Taken before queueMutex_, and never held while waiting for the daemon.
  std::mutex deliveryMutex_;
  std::string taken_;
  LiveCode live_;
  std::vector<std::unique_ptr<Output>> outputs_;
  DaemonOutput* daemon_ = nullptr;  // among outputs_
  bool isForked_ = false;
  int error_ = 0;
  std::unique_ptr<Courier> courier_;
};

// The errno for the exception that is being handled.
int currentError() noexcept;

}  // namespace hotframe::jit
