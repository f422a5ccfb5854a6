// Looks at running PHP processes through /proc. A server's environment and pools are its own, so
// asking its binary from here would not show them.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>

#include "daemon/query/host/answers.h"

namespace hotframe {

// Examines one process, or else all of PHP's. Returns how many there were.
std::size_t examineProcesses(std::optional<pid_t> only, const std::set<pid_t>& connected,
                             const std::string& agentSocket, DoctorAnswer& answer);

}  // namespace hotframe
