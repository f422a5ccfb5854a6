#include "daemon/cli/recording/record_target.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include <fstream>

#include "daemon/query/host/jit.h"
#include "daemon/symbols/process_info.h"
#include "daemon/text/errors.h"

namespace hotframe {

using namespace std::chrono_literals;

int spawnCommand(std::vector<std::string> command, const sigset_t& mask, pid_t& child) {
  std::vector<char*> argv(command.size() + 1);
  std::transform(command.begin(), command.end(), argv.begin(), [](auto& w) { return w.data(); });
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawnp(&child, argv[0], nullptr, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  return error;
}

int superviseCommand(pid_t child, const BlockedSignals& signals, Ingest& ingest, PhpWatch* watch,
                     bool& wasInterrupted) {
  int status = 0;
  bool watching = watch != nullptr;
  for (int looks = 0; ::waitpid(child, &status, WNOHANG) == 0; ++looks) {
    watching = watching && ingest.status().counters.connections == 0;
    if (watching) {
      watch->lookAtTree(child);
    }
    const auto signal = signals.wait(watching ? std::min(1ms + 1ms * looks / 16, 200ms) : 1h);
    // The command may handle these, and end well.
    wasInterrupted |= signal && (signal->si_signo == SIGINT || signal->si_signo == SIGTERM ||
                                 signal->si_signo == SIGHUP || signal->si_signo == SIGQUIT);
    // What is typed at the terminal reaches the child by itself.
    const bool typed = signal && signal->si_code == SI_KERNEL && signal->si_signo != SIGHUP;
    if (signal && signal->si_signo != SIGCHLD && signal->si_pid != ::getpid() && !typed) {
      ::kill(child, signal->si_signo);
    }
  }
  return status;
}

std::uint32_t parseRunningPid(const std::string& text) {
  const std::uint32_t number = parsePid(text);
  std::ifstream status(fmt::format("/proc/{}/status", number));
  std::uint32_t pid = 0;
  for (std::string line; pid == 0 && std::getline(status, line);) {
    std::sscanf(line.c_str(), "Tgid: %u", &pid);
  }
  if (!readProcessInfo(pid)) {
    throw NotFoundError(fmt::format("there is no process {}: check the PID", number));
  }
  return pid;
}

void awaitProcess(std::uint32_t pid, std::optional<Duration> duration,
                  const BlockedSignals& signals) {
  const CodeTime end = duration ? CodeTime::clock::now() + *duration : kForever;
  for (Duration left{}; (left = end - CodeTime::clock::now()) > 0s && readProcessInfo(pid);) {
    const auto signal =
        signals.wait(std::chrono::ceil<std::chrono::milliseconds>(std::min<Duration>(left, 50ms)));
    if (signal && signal->si_signo != SIGCHLD) {
      return;
    }
  }
}

rlimit allowAllDescriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
  return limit;
}

}  // namespace hotframe
