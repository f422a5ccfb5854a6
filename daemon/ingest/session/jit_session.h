// The JIT messages of one connection. What it registers for itself lasts until this is destroyed
// or ended. A message that breaks a rule throws ProtocolError.
#pragma once

#include "daemon/ingest/segment/native_leaves.h"

namespace hotframe {

namespace wire {
class JitCode;
}

class JitSession {
 public:
  // On one connection.
  static constexpr std::size_t kMaxFiles = 8;

  JitSession(JitSymbols& symbols, Peer peer) : symbols_(symbols), peer_(peer) {}
  ~JitSession() { end(); }

  void onHello(std::uint32_t claimedPid);
  // Both return why the message was refused, or nothing.
  std::string onCode(const wire::JitCode& code, std::uint64_t& dropped);
  std::string onFile(FileDescriptor file);
  void end();

  // What names the addresses of this connection's samples. Null before the Hello.
  const std::shared_ptr<const JitSources>& sources() const { return sources_; }

 private:
  JitSymbols::Handle tableFor(std::uint32_t pid);

  JitSymbols& symbols_;
  const Peer peer_;
  ProcessKey process_;
  JitSymbols::Handle table_;
  std::vector<JitSymbols::Handle> leases_;
  std::shared_ptr<const JitSources> sources_;
};

}  // namespace hotframe
