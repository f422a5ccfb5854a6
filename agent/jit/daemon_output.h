// Sends records to the daemon without ever waiting. The daemon forgets a connection's code when it
// ends, so each connection opens with all the live code, and nothing is queued between connections.
#pragma once

#include <chrono>

#include "agent/core/os/descriptor.h"
#include "agent/jit/live_code.h"
#include "agent/jit/output.h"

namespace hotframe::jit {

class DaemonOutput final : public Output {
 public:
  DaemonOutput(std::string path, const LiveCode& live) : path_(std::move(path)), live_(live) {}

  void add(const Record& record) override;
  void write() override;
  // 0 if all has been sent, EAGAIN if not yet, or why there is no connection.
  int status() const;

 private:
  void connect();
  void disconnect(int cause);
  void finishBatch();
  void addFrame(std::string_view message);

  const std::string path_;
  const LiveCode& live_;
  agent::Descriptor socket_;
  int cause_ = ENOTCONN;
  std::chrono::steady_clock::time_point nextAttempt_;
  std::string batch_;   // the fields of a JitCode
  std::string unsent_;  // frames
  std::size_t mostUnsent_ = 0;
};

}  // namespace hotframe::jit
