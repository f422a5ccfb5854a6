// What a recording is made of: a command that we start, or a process that is running already.
#pragma once

#include <sys/resource.h>

#include <string>
#include <vector>

#include "daemon/cli/recording/php_watch.h"
#include "daemon/ingest/ingest.h"
#include "daemon/os/signals.h"

namespace hotframe {

// Returns 0, or the number of the error.
int spawnCommand(std::vector<std::string> command, const sigset_t& mask, pid_t& child);

// Passes signals on, and returns the wait status. Until an agent connects it has `watch`, if there
// is one, look for PHP.
int superviseCommand(pid_t child, const BlockedSignals& signals, Ingest& ingest, PhpWatch* watch,
                     bool& wasInterrupted);

// Throws UsageError, or NotFoundError unless it is running. A thread's id gives its process's.
std::uint32_t parseRunningPid(const std::string& text);

// Returns when the time is up, the process has ended, or a signal asks us to stop.
void awaitProcess(std::uint32_t pid, std::optional<Duration> duration,
                  const BlockedSignals& signals);

// Events take a descriptor for each thread and CPU. Returns the earlier limit.
rlimit allowAllDescriptors();

}  // namespace hotframe
