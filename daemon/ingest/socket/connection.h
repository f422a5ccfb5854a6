// One agent's socket: reads it into a session, and writes to it without ever waiting.
#pragma once

#include "daemon/ingest/session/protocol_error.h"
#include "daemon/ingest/session/session.h"
#include "daemon/ingest/socket/frame_reader.h"
#include "daemon/os/log.h"

namespace hotframe {

class Connection final : private Session::Listener {
 public:
  class Owner {
   public:
    virtual ~Owner() = default;
    virtual void onHello(Connection& connection) = 0;
    virtual void onInspection(Connection& connection, std::uint64_t token,
                              std::vector<ThreadReport> threads) = 0;

    LimitedLog log;
    // In the unfinished messages of all connections.
    std::size_t heldBytes = 0;
  };

  static constexpr int kStallSeconds = 10;
  static constexpr std::size_t kMaxHeldBytes = std::size_t{128} << 20;

  // The socket must not block, and must stay open for as long as this lives.
  Connection(int socket, Peer peer, Intake& intake, Owner& owner);
  ~Connection() override;

  // Reads once, so that no agent can hold up the others. Returns whether more may be waiting.
  bool readSome();
  // Makes the agent's further writes fail, reads what it has written until now, and ends.
  void drain();
  // Ends without reading more, or touching the open segment.
  void abandon();
  void send(std::string_view message) override;
  // Once a second. Counting calls, not time, keeps a stopped daemon from blaming its agents.
  void tick();

  bool ended() const { return ended_; }
  Session& session() { return session_; }

 private:
  void onHello() override;
  void onRefusal(const std::string& reason) override;
  void onJitRefusal(const std::string& reason) override;
  void onInspection(std::uint64_t token, std::vector<ThreadReport> threads) override;

  void onEndOfInput();
  void consume(std::string_view bytes);
  void hold(std::size_t bytes);
  void fail(const ProtocolError& error);
  void end();

  int socket_;
  Intake& intake_;
  Owner& owner_;
  User& user_;
  FrameReader reader_;
  Session session_;
  std::string unsent_;
  std::size_t held_ = 0;  // its part of the owner's and the user's heldBytes
  int stalledSeconds_ = 0;
  bool draining_ = false;
  bool ended_ = false;
};

}  // namespace hotframe
