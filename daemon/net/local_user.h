// Which user of this host is at the other end of a TCP connection.
#pragma once

#include <sys/types.h>

#include <optional>

namespace hotframe {

// None if the peer is on another host or in another network namespace, has closed its socket, or
// the kernel does not tell.
std::optional<uid_t> localUserAt(int socket);

}  // namespace hotframe
