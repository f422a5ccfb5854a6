#include "daemon/net/local_user.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>

#include "daemon/os/file_descriptor.h"

namespace hotframe {
namespace {

// Returns the address family, or AF_UNSPEC.
int readEnd(int socket, decltype(&::getsockname) ask, void* address, __be16& port) {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } end{.v6 = {}};
  socklen_t size = sizeof end;
  if (ask(socket, &end.any, &size) != 0) {
    return AF_UNSPEC;
  }
  if (end.any.sa_family == AF_INET) {
    std::memcpy(address, &end.v4.sin_addr, sizeof end.v4.sin_addr);
    port = end.v4.sin_port;
  } else if (end.any.sa_family == AF_INET6) {
    std::memcpy(address, &end.v6.sin6_addr, sizeof end.v6.sin6_addr);
    port = end.v6.sin6_port;
  } else {
    return AF_UNSPEC;
  }
  return end.any.sa_family;
}

}  // namespace

std::optional<uid_t> localUserAt(int socket) {
  struct {
    nlmsghdr header{sizeof(nlmsghdr) + sizeof(inet_diag_req_v2), SOCK_DIAG_BY_FAMILY,
                    NLM_F_REQUEST};
    inet_diag_req_v2 body{.sdiag_protocol = IPPROTO_TCP, .idiag_states = ~0U};
  } question;
  inet_diag_sockid& id = question.body.id;
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  const auto readPeer = [&] {
    return readEnd(socket, &::getpeername, id.idiag_src, id.idiag_sport);
  };
  if (readPeer() == AF_UNSPEC) {
    return std::nullopt;
  }
  question.body.sdiag_family =
      static_cast<__u8>(readEnd(socket, &::getsockname, id.idiag_dst, id.idiag_dport));

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  // The kernel has answered by the time that the question is sent.
  const FileDescriptor kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (!kernel || ::send(kernel.get(), &question, sizeof question, 0) != sizeof question ||
      ::recv(kernel.get(), &answer, sizeof answer, MSG_DONTWAIT) != sizeof answer ||
      answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return std::nullopt;
  }
  // A socket that was closed has no inode, and passes for root's. Failing a connected one, the
  // kernel finds any that listens on the peer's port. And if our end was reset meanwhile, the
  // answer may be about a later connection between the same ports.
  if (answer.body.idiag_inode == 0 || answer.body.id.idiag_dport != id.idiag_dport ||
      readPeer() == AF_UNSPEC) {
    return std::nullopt;
  }
  return answer.body.idiag_uid;
}

}  // namespace hotframe
