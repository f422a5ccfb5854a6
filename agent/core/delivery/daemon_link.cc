#include "agent/core/delivery/daemon_link.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace hotframe::agent {
namespace {

ssize_t sendWithDescriptor(int socket, iovec bytes, int descriptor) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  msghdr message{};
  message.msg_iov = &bytes;
  message.msg_iovlen = 1;
  if (descriptor >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = sizeof control;
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  }
  return sendmsg(socket, &message, MSG_NOSIGNAL);
}

}  // namespace

int DaemonLink::connect() {
  int error = 0;
  Descriptor socket([&] {
    const int number = ::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    error = errno;
    return number;
  });
  if (!socket) {
    return error;
  }
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path_.copy(address.sun_path, sizeof address.sun_path - 1);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return errno;
  }
  socket_ = std::move(socket);
  return 0;
}

void DaemonLink::close() {
  beforeClose_();
  socket_ = {};
  unsent_.clear();
  attachments_.clear();
  received_.clear();
}

void DaemonLink::attach(Descriptor descriptor) {
  if (descriptor) {
    attachments_.push_back({unsent_.size(), std::move(descriptor)});
  }
}

void DaemonLink::send() {
  while (connected() && !unsent_.empty()) {
    auto next = attachments_.begin();
    const bool attached = next != attachments_.end() && next->offset == 0;
    const int descriptor = attached ? (next++)->descriptor.get() : -1;
    const std::size_t size = next != attachments_.end() ? next->offset : unsent_.size();
    const ssize_t sent = sendWithDescriptor(socket_.get(), {unsent_.data(), size}, descriptor);
    if (sent < 0) {
      // The second is for a user who has too many descriptors under way.
      if (errno != EAGAIN && errno != ETOOMANYREFS) {
        close();
      }
      return;
    }
    unsent_.erase(0, static_cast<std::size_t>(sent));
    attachments_.erase(attachments_.begin(), next);
    for (Attachment& attachment : attachments_) {
      attachment.offset -= static_cast<std::size_t>(sent);
    }
  }
}

void DaemonLink::sendUntil(Instant deadline) {
  for (send(); !unsent_.empty() && Clock::now() < deadline; send()) {
    pollfd writable{socket_.get(), POLLOUT, 0};
    const timespec patience = toTimespec(std::max(deadline - Clock::now(), Nanos{}));
    ppoll(&writable, 1, &patience, nullptr);
  }
}

std::vector<DaemonMessage> DaemonLink::receive() {
  // A peer that never stops talking gets no more than this of the collector's time at once.
  constexpr int kMaxReads = 16;
  std::vector<DaemonMessage> messages;
  std::array<char, 4096> buffer;
  for (int reads = 0; connected() && reads < kMaxReads; ++reads) {
    const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (size < 0 && errno == EAGAIN) {
      break;
    }
    received_.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    if (size <= 0 || !takeMessages(messages)) {
      close();
    }
  }
  return messages;
}

bool DaemonLink::takeMessages(std::vector<DaemonMessage>& messages) {
  std::string_view rest = received_;
  while (rest.size() >= wire::kHeaderBytes) {
    const std::size_t length = wire::decodeHeader(std::span(rest).first<wire::kHeaderBytes>());
    if (length > wire::kMaxMessageBytes) {
      return false;
    }
    if (rest.size() < wire::kHeaderBytes + length) {
      break;
    }
    try {
      messages.push_back(decodeDaemonMessage(rest.substr(wire::kHeaderBytes, length)));
    } catch (const std::exception&) {
      return false;
    }
    rest.remove_prefix(wire::kHeaderBytes + length);
  }
  received_.erase(0, received_.size() - rest.size());
  return true;
}

}  // namespace hotframe::agent
