// Unix stream sockets: claiming a path, connecting to one, and learning who is at the other end.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <vector>

#include "daemon/os/file_descriptor.h"

namespace hotframe {

// Listens on a path for as long as it lives, and removes the path afterwards.
class UnixListener {
 public:
  // Creates missing folders and replaces a socket that nobody listens on. Refuses anything else.
  UnixListener(std::string path, mode_t mode);
  // A socket that listens already. It belongs to the service manager: its path stays, and what
  // connects after we stop waits there for the next daemon.
  explicit UnixListener(FileDescriptor passed);
  ~UnixListener();

  // Non-blocking.
  int fd() const { return fd_.get(); }
  const std::string& path() const { return path_; }

  // A waiting connection, or none with errno set.
  FileDescriptor accept() const;
  // From now on connecting fails. Connections that already wait can still be accepted, unless the
  // socket was passed.
  void refuseNewConnections() const;

 private:
  std::string path_;
  bool passed_ = false;
  mutable bool leftToSuccessor_ = false;
  FileDescriptor fd_;
};

// The path that a socket is bound to, or nothing if it is no Unix socket with one.
std::string boundPath(int socket);

// A non-blocking connection, or none with errno set.
FileDescriptor connectUnix(const std::string& path);

// Like recv, and appends the descriptors that came with the bytes, up to sixteen.
ssize_t receiveWithDescriptors(int socket, std::span<char> buffer,
                               std::vector<FileDescriptor>& descriptors);

struct Peer {
  pid_t pid = 0;  // 0 if the process is outside our PID namespace, and under gVisor
  uid_t uid = 0;
};

// No user has this id.
inline constexpr uid_t kUnknownUser = static_cast<uid_t>(-1);

// Of a connection that has not been read yet. Under gVisor its user is unknown until it has bytes.
Peer peerOf(int socket);

}  // namespace hotframe
