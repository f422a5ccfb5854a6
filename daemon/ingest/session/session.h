// The daemon's side of the protocol with one agent, apart from the socket. It trusts nothing: a
// message that breaks a rule throws ProtocolError, and none of its samples count.
#pragma once

#include "daemon/ingest/session/batch_reader.h"
#include "daemon/ingest/session/rings.h"
#include "daemon/ingest/socket/passed_files.h"
#include "daemon/os/unix_socket.h"

namespace hotframe {

namespace wire {
class Batch;
class Hello;
class History;
class Inspection;
}  // namespace wire

class Session {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    // Called before the agent's history is checked: what it sent earlier must be read by then.
    virtual void onHello() = 0;
    virtual void onRefusal(const std::string& reason) = 0;
    virtual void onInspection(std::uint64_t token, std::vector<ThreadReport> threads) = 0;
    virtual void onJitRefusal(const std::string& /*reason*/) {}
    virtual void send(std::string_view /*message*/) {}
  };

  Session(Intake& intake, Peer peer, Listener& listener);

  void receive(std::string_view message, Time now);
  // Once a second.
  void tick(Time now);
  // The agent has closed its end, and all that it sent has been received. Without a Goodbye it
  // has died, and this reads the rest from its rings. Throws ProtocolError.
  void onHangUp(Time now);
  // The connection has ended, for whatever reason.
  void end(Time now);
  // The same when the open segment is being given up, and must not be touched.
  void abandon();

  bool greeted() const { return phase_ != Phase::kNew; }
  // Past its Hello, and neither refusing nor gone.
  bool isSampling() const { return phase_ == Phase::kSampling; }
  bool hasSampled() const { return hasSampled_; }
  // Of the protocol: the lower of the two sides'.
  std::uint32_t version() const { return version_; }
  const AgentInfo& agent() const { return agent_; }
  const AgentKey& key() const { return key_; }
  PassedFiles& files() { return files_; }
  BatchReader& batches() { return batches_; }

 private:
  enum class Phase { kNew, kSampling, kRefusing, kSymbolsOnly, kGone };

  void onHello(const wire::Hello& hello, Second now);
  void onHistory(const wire::History& history, Second now);
  void onBatch(const wire::Batch& batch, Time now);
  void onInspection(const wire::Inspection& inspection);
  void onJitCode(const wire::JitCode& code);
  void noteJitRefusal(const std::string& reason);
  void settleUndelivered(Second now);
  // For what is in the open segment now.
  void credit(Duration weight, std::uint64_t requests, Second now);
  void creditStored(Duration weight, Time now);

  Intake& intake_;
  Listener& listener_;
  Phase phase_ = Phase::kNew;
  bool hasSampled_ = false;
  std::uint32_t version_ = 0;
  AgentKey key_;
  AgentInfo agent_;
  // Found missing at the Hello, and held until a batch tells whose it was.
  std::optional<Loss> undelivered_;

  PassedFiles files_;
  Rings rings_;
  MappedCode code_;
  JitSession jit_;
  BatchReader batches_;
};

}  // namespace hotframe
