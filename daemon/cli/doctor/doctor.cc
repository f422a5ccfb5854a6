// hotframe doctor: finds out why there are no samples, and says how to fix it.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "daemon/cli/ask.h"
#include "daemon/cli/doctor/php_binary.h"
#include "daemon/cli/doctor/processes.h"
#include "daemon/cli/host/host_commands.h"
#include "daemon/os/unix_socket.h"
#include "daemon/query/host/answers.h"
#include "daemon/text/quantity.h"
#include "proto/framing.h"

namespace hotframe {
namespace {

struct DaemonView {
  std::optional<std::string> socket;
  std::set<pid_t> connected;
};

DaemonView examineDaemon(const Parameters& parameters, Findings findings) {
  const auto server = parametersOf(serverOptions(), parameters);
  DaemonView view;
  StatusAnswer status;
  try {
    status = fromJson<StatusAnswer>(askDaemon("GET", "status", server));
    for (const auto& process : fromJson<ProcessesAnswer>(askDaemon("GET", "ps", server)).rows) {
      view.connected.insert(static_cast<pid_t>(process.pid));
    }
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    findings.problem("it cannot be asked", error.what());
    return view;
  }
  view.socket = status.socket;
  findings.fine(fmt::format("hotframed {} has {} on {}", status.version,
                            counted(status.agents, "agent"), status.socket));
  if (!status.store.error.empty()) {
    findings.problem(
        "it cannot store samples: " + status.store.error,
        fmt::format("make room in {}, or correct its permissions", status.store.location));
  }
  if (status.forwarding && !status.forwarding->error.empty()) {
    findings.problem(
        fmt::format("it cannot forward to {}: {}", status.forwarding->url,
                    status.forwarding->error),
        "correct forward, forward_token_file or forward_ca_file in its config, and reload it");
  }
  for (const auto& push : status.pushing) {
    if (!push.error.empty()) {
      findings.problem(
          fmt::format("it cannot push to {}: {}", push.url, push.error),
          fmt::format("correct push, {}_headers_file or push_ca_file in its config, and reload it",
                      push.receiver));
    }
  }
  for (const auto& problem : status.native.problems) {
    findings.problem("it cannot sample with perf_event", problem);
  }
  for (const auto& pause : status.pauses) {
    findings.problem(describe(pause), "hotframe resume");
  }
  for (const auto& refusal : status.refusals) {
    findings.note(fmt::format("{} could not be sampled", counted(refusal.processes, "process")),
                  refusal.reason);
  }
  return view;
}

void examineOwnSocket(const std::string& socket, const DaemonView& daemon, Findings findings) {
  const int error = connectUnix(socket) ? 0 : errno;
  const auto pointAtDaemon =
      daemon.socket ? "set PERF_SOCKET=" + *daemon.socket : "start hotframed --socket " + socket;
  std::error_code ignored;
  if (error == EACCES) {
    findings.problem(
        fmt::format("user {} is not permitted to reach the socket {}", ::getuid(), socket),
        "make its folders searchable and the socket writable for that user");
  } else if (error != 0) {
    findings.problem(
        fmt::format("nothing listens on the socket {}: {}", socket, std::strerror(error)),
        pointAtDaemon);
  } else if (daemon.socket && std::filesystem::weakly_canonical(socket, ignored) !=
                                  std::filesystem::weakly_canonical(*daemon.socket, ignored)) {
    findings.problem(fmt::format("it sends to {}, which is not this daemon's socket", socket),
                     pointAtDaemon);
  }
}

void renderDoctor(const DoctorAnswer& answer) {
  for (const auto& finding : answer.findings) {
    printLine(fmt::format("{:9}{}: {}", finding.level, finding.subject, finding.message));
    if (!finding.fix.empty()) {
      printLine(fmt::format("{:9}fix: {}", "", finding.fix));
    }
  }
}

int runDoctor(const Parameters& parameters) {
  const auto pid = parameters.parse("pid", [](const std::string& text) {
    return static_cast<pid_t>(std::min<std::uint64_t>(parseCount(text), INT_MAX));
  });
  const auto php = parameters.get("php");
  DoctorAnswer answer;
  const DaemonView daemon = examineDaemon(parameters, {answer, "daemon"});

  std::size_t running = 0;
  if (pid || !php) {
    running = examineProcesses(pid, daemon.connected,
                               daemon.socket.value_or(wire::kDefaultAgentSocket), answer);
  }
  if (pid && running == 0) {
    Findings(answer, fmt::format("process {}", *pid))
        .problem("it is not a PHP script or worker", "name a worker, not FPM's master");
  }
  if (php || !pid) {
    // Where a server is running, the command-line PHP is probably not what the question is about.
    const std::string binary = php.value_or("php");
    if (const auto socket = examinePhp(binary, php || running == 0, {answer, binary})) {
      examineOwnSocket(*socket, daemon, {answer, binary});
    }
  }

  show<DoctorAnswer>(toJson(answer), parameters, renderDoctor);
  return std::ranges::count(answer.findings, "problem", &FindingRow::level) > 0 ? 1 : 0;
}

}  // namespace

Command doctorCommand() {
  return {"doctor",
          "Find out why there are no samples, and how to fix it",
          Options{{"--php", "BINARY", "Check this PHP binary, in your environment"},
                  {"--pid", "PID", "Check this running process"}} +
              daemonOptions(),
          {"hotframe doctor", "hotframe doctor --php php-fpm8.2"},
          runDoctor};
}

}  // namespace hotframe
