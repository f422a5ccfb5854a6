// The connection to the daemon. Nothing here waits, except to send the last bytes at exit.
#pragma once

#include <string>
#include <vector>

#include "agent/core/delivery/messages.h"
#include "agent/core/os/clock.h"
#include "agent/core/os/descriptor.h"

namespace hotframe::agent {

class DaemonLink {
 public:
  // `beforeClose` is called whenever the link is closed, for whatever reason, but not by the
  // destructor.
  explicit DaemonLink(
      std::string path, std::function<void()> beforeClose = [] {})
      : path_(std::move(path)), beforeClose_(std::move(beforeClose)) {}

  // 0, or the errno that says why not.
  int connect();
  void close();
  bool connected() const { return static_cast<bool>(socket_); }
  int socket() const { return socket_.get(); }

  // Whole frames go here. They are dropped with the connection.
  std::string& unsent() { return unsent_; }
  // The descriptor, if there is one, goes with the next frame that is appended.
  void attach(Descriptor descriptor);
  void send();
  void sendUntil(Instant deadline);

  // Closes the link if the daemon has hung up or speaks nonsense.
  std::vector<DaemonMessage> receive();

 private:
  bool takeMessages(std::vector<DaemonMessage>& messages);

  const std::string path_;
  const std::function<void()> beforeClose_;
  Descriptor socket_;
  std::string unsent_;
  struct Attachment {
    std::size_t offset;  // in unsent_
    Descriptor descriptor;
  };
  std::vector<Attachment> attachments_;
  std::string received_;
};

}  // namespace hotframe::agent
