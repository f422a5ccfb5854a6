#include "daemon/ingest/socket/connection.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include "daemon/os/descriptor_limit.h"

namespace hotframe {

Connection::Connection(int socket, Peer peer, Intake& intake, Owner& owner)
    : socket_(socket),
      intake_(intake),
      owner_(owner),
      user_(intake.users[peer.uid]),
      session_(intake, peer, *this) {
  ++user_.connections;
}

Connection::~Connection() { --user_.connections; }

bool Connection::readSome() {
  if (ended_) {
    return false;
  }
  std::array<char, std::size_t{64} << 10> buffer;
  std::vector<FileDescriptor> descriptors;
  const auto size = receiveWithDescriptors(socket_, buffer, descriptors);
  if (size > 0) {
    try {
      for (auto& descriptor : descriptors) {
        const bool spare = descriptor.get() < agentDescriptorLimit();
        session_.files().add(spare ? std::move(descriptor) : FileDescriptor());
      }
      consume({buffer.data(), static_cast<std::size_t>(size)});
    } catch (const ProtocolError& error) {
      fail(error);
    }
  } else if (size < 0 && errno == EAGAIN) {
    return false;
  } else {
    onEndOfInput();
  }
  return !ended_;
}

void Connection::onEndOfInput() {
  try {
    // Shutting this side for reading ends the input too, but only the agent can end both ways.
    // Older releases of gVisor never report that.
    if (pollfd state{socket_, 0, 0};
        !draining_ || (::poll(&state, 1, 0) == 1 && (state.revents & POLLHUP) != 0)) {
      session_.onHangUp(std::chrono::system_clock::now());
    }
    if (reader_.held() > 0) {
      throw ProtocolError("it ended in the middle of a message", &Counters::halfSent);
    }
    end();
  } catch (const ProtocolError& error) {
    fail(error);
  }
}

void Connection::consume(std::string_view bytes) {
  intake_.counters.bytes += bytes.size();
  const Time now = std::chrono::system_clock::now();
  reader_.feed(bytes, [&](std::string_view message) {
    stalledSeconds_ = 0;
    session_.receive(message, now);
  });
  if (reader_.held() == 0 && !session_.files().empty()) {
    throw ProtocolError("a descriptor came without its message");
  }
  hold(reader_.held());
  if (held_ > 0 && (user_.heldBytes > User::kMaxHeldBytes || owner_.heldBytes > kMaxHeldBytes)) {
    throw ProtocolError("unfinished messages take too much memory", &Counters::overLimit);
  }
}

void Connection::hold(std::size_t bytes) {
  const std::size_t change = bytes - std::exchange(held_, bytes);
  owner_.heldBytes += change;
  user_.heldBytes += change;
}

void Connection::drain() {
  draining_ = true;
  ::shutdown(socket_, SHUT_RD);
  while (readSome()) {
  }
}

void Connection::abandon() {
  ended_ = true;
  hold(0);
  session_.abandon();
}

void Connection::send(std::string_view message) {
  constexpr std::size_t kMaxUnsentBytes = std::size_t{128} << 10;
  unsent_ += message;
  if (ended_ || unsent_.empty()) {
    return;
  }
  const auto sent = ::send(socket_, unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    unsent_.erase(0, sent);
  } else if (errno != EAGAIN) {
    unsent_.clear();  // The agent is gone, but what it sent is still to be read.
  }
  unsent_.shrink_to_fit();
  if (unsent_.size() > kMaxUnsentBytes) {
    fail(ProtocolError("it does not read", &Counters::overLimit));
  }
}

void Connection::tick() {
  send({});
  if (!ended_) {
    session_.tick(std::chrono::system_clock::now());
  }
  if (!ended_ && (reader_.held() > 0 || !session_.greeted()) && ++stalledSeconds_ > kStallSeconds) {
    fail(ProtocolError(fmt::format("a message did not arrive whole within {}s", kStallSeconds),
                       &Counters::stalled));
  }
}

void Connection::fail(const ProtocolError& error) {
  ++(intake_.counters.*error.counter);
  owner_.log.warn(fmt::format("closed the connection of process {} (uid {}): {}",
                              session_.agent().pid, session_.agent().uid, error.what()));
  end();
}

void Connection::end() {
  if (!std::exchange(ended_, true)) {
    session_.end(std::chrono::system_clock::now());
    hold(0);
    // This also wakes whoever waits on the socket, which then lets go of the connection.
    ::shutdown(socket_, SHUT_RDWR);
  }
}

void Connection::onHello() { owner_.onHello(*this); }

void Connection::onRefusal(const std::string& reason) {
  owner_.log.warn(fmt::format("process {} cannot be sampled: {}", session_.agent().pid, reason));
}

void Connection::onJitRefusal(const std::string& reason) {
  owner_.log.warn(
      fmt::format("refused JIT symbols from process {}: {}", session_.agent().pid, reason));
}

void Connection::onInspection(std::uint64_t token, std::vector<ThreadReport> threads) {
  owner_.onInspection(*this, token, std::move(threads));
}

}  // namespace hotframe
