#include "daemon/os/unix_socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "daemon/text/errors.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

Peer peerAsTold(int socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) {
    throwErrno("cannot identify the peer of a socket");
  }
  return {credentials.pid, credentials.uid};
}

// gVisor names whoever asks, even for a socket that has no peer. The first listener finds out.
bool peersAreToldWrongly() {
  static const bool wrongly = [] {
    const FileDescriptor alone(::socket(AF_UNIX, SOCK_STREAM | kFlags, 0));
    return alone && peerAsTold(alone.get()).pid != 0;
  }();
  return wrongly;
}

void askForSenders(int socket, int wanted) {
  ::setsockopt(socket, SOL_SOCKET, SO_PASSCRED, &wanted, sizeof wanted);
}

// The process stays unknown, since gVisor gives the id of a thread.
Peer firstSenderOf(int socket) {
  char first = 0;
  iovec bytes{&first, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control;
  msghdr message{nullptr, 0, &bytes, 1, control.data(), control.size(), 0};
  askForSenders(socket, 1);
  const bool hasSent = ::recvmsg(socket, &message, MSG_PEEK | MSG_DONTWAIT) > 0;
  // It notes a sender only if we ask at that time.
  askForSenders(socket, hasSent ? 0 : 1);
  // This is what gVisor says of a sender that it has not noted.
  constexpr uid_t kNobody = 65534;
  ucred sender{0, kNobody, kNobody};
  if (const cmsghdr* told = hasSent ? CMSG_FIRSTHDR(&message) : nullptr;
      told != nullptr && told->cmsg_type == SCM_CREDENTIALS) {
    std::memcpy(&sender, CMSG_DATA(told), sizeof sender);
  }
  return {0, sender.pid == 0 && sender.uid == kNobody ? kUnknownUser : sender.uid};
}

sockaddr_un addressOf(const std::string& path) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    throw UsageError(fmt::format("{} cannot be a socket: its path must have 1 to {} bytes",
                                 quote(path), sizeof address.sun_path - 1));
  }
  path.copy(address.sun_path, path.size());
  return address;
}

// Whatever the umask, other users must be able to reach the socket: its own mode decides.
void createFolders(const std::filesystem::path& folder) {
  if (folder.has_relative_path() && ::access(folder.c_str(), F_OK) != 0) {
    createFolders(folder.parent_path());
    if (::mkdir(folder.c_str(), 0755) != 0 || ::chmod(folder.c_str(), 0755) != 0) {
      throwErrno(fmt::format("cannot create {} (put the socket in a folder that you may write)",
                             quote(folder.string())));
    }
  }
}

void removeStaleSocket(const std::string& path) {
  struct stat file {};
  if (::lstat(path.c_str(), &file) != 0) {
    return;
  }
  if (!S_ISSOCK(file.st_mode)) {
    throw std::runtime_error(
        fmt::format("{} exists and is not a socket: remove it, or use another path", quote(path)));
  }
  if (connectUnix(path) || errno == EAGAIN) {
    throw std::runtime_error(
        fmt::format("another process listens on {}: stop it, or use another path", quote(path)));
  }
  if (errno != ECONNREFUSED || ::unlink(path.c_str()) != 0) {
    throwErrno("cannot replace the socket " + quote(path));
  }
}

}  // namespace

UnixListener::UnixListener(std::string path, mode_t mode)
    : path_(std::move(path)), fd_(::socket(AF_UNIX, SOCK_STREAM | kFlags, 0)) {
  const auto address = addressOf(path_);
  createFolders(std::filesystem::path(path_).parent_path());
  removeStaleSocket(path_);
  if (peersAreToldWrongly()) {
    askForSenders(fd(), 1);
  }
  // Nobody can connect before listen(), by when the mode is right.
  if (!fd_ || ::bind(fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::chmod(path_.c_str(), mode) != 0 || ::listen(fd(), SOMAXCONN) != 0) {
    throwErrno("cannot listen on " + quote(path_));
  }
}

UnixListener::UnixListener(FileDescriptor passed)
    : path_(boundPath(passed.get())), passed_(true), fd_(std::move(passed)) {
  ::fcntl(fd(), F_SETFL, O_NONBLOCK);
  if (peersAreToldWrongly()) {
    askForSenders(fd(), 1);
  }
}

UnixListener::~UnixListener() {
  if (!passed_) {
    ::unlink(path_.c_str());
  }
}

FileDescriptor UnixListener::accept() const {
  if (leftToSuccessor_) {
    errno = EAGAIN;
    return FileDescriptor();
  }
  return FileDescriptor(::accept4(fd(), nullptr, nullptr, kFlags));
}

void UnixListener::refuseNewConnections() const {
  leftToSuccessor_ = passed_;
  if (!passed_) {
    ::shutdown(fd(), SHUT_RD);
  }
}

std::string boundPath(int socket) {
  sockaddr_un address{};
  socklen_t size = sizeof address - 1;
  ::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return address.sun_family == AF_UNIX ? address.sun_path : "";
}

FileDescriptor connectUnix(const std::string& path) {
  const auto address = addressOf(path);
  FileDescriptor fd(::socket(AF_UNIX, SOCK_STREAM | kFlags, 0));
  if (fd && ::connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return FileDescriptor();
  }
  return fd;
}

ssize_t receiveWithDescriptors(int socket, std::span<char> buffer,
                               std::vector<FileDescriptor>& descriptors) {
  iovec bytes{buffer.data(), buffer.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(16 * sizeof(int))> control;
  msghdr message{nullptr, 0, &bytes, 1, control.data(), control.size(), 0};
  const ssize_t size = ::recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
  const cmsghdr* rights = size > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int descriptor = -1;
      std::memcpy(&descriptor, CMSG_DATA(rights) + at, sizeof descriptor);
      descriptors.emplace_back(descriptor);
    }
  }
  return size;
}

Peer peerOf(int socket) {
  return peersAreToldWrongly() ? firstSenderOf(socket) : peerAsTold(socket);
}

}  // namespace hotframe
