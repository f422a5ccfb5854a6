// Works out whom a Unix socket admits, as the kernel would.
#pragma once

#include <sys/types.h>

#include <string>

namespace hotframe {

// By the modes and access control lists of the socket and the folders above it, and by the groups
// that the user database gives the user. That may wait for a directory service.
bool mayConnect(uid_t user, const std::string& socketPath);

}  // namespace hotframe
