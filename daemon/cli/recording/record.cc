// hotframe record: profiles the PHP processes that a command starts, or with --native any program.
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cstring>

#include "daemon/cli/ask.h"
#include "daemon/cli/recording/agent_setup.h"
#include "daemon/cli/recording/record_commands.h"
#include "daemon/cli/recording/record_summary.h"
#include "daemon/cli/recording/record_target.h"
#include "daemon/ingest/speed/speed_meter.h"
#include "daemon/native/native_sampler.h"
#include "daemon/native/runtimes.h"
#include "daemon/query/diff/runs.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;

// A recording may be a second long, and a core's speed changes within that.
constexpr auto kSpeedInterval = 10ms;
constexpr std::uint64_t kMaxRuns = 100;

struct RecordPlan {
  std::vector<std::string> command;
  std::optional<std::uint32_t> pid;  // in place of a command
  std::optional<Duration> duration;
  microseconds interval;
  bool native;
  std::optional<SampledEvent> event;
  std::uint64_t runs = 1;
};

struct RunResult {
  int status = 0;                      // as from wait
  std::optional<IngestStatus> ingest;  // none if the command could not be started
  std::optional<NativeStatus> native;
  bool wasInterrupted = false;
};

microseconds parseSamplingInterval(const std::string& text) {
  const bool bare = text.find_first_not_of("0123456789") == std::string::npos;
  const auto interval = parseDuration(bare && !text.empty() ? text + "us" : text);
  if (interval < 100us || interval > 1min) {
    throw UsageError(quote(text) + " is not between 100us and 1m");
  }
  return std::chrono::round<microseconds>(interval);
}

RecordPlan parseRecordPlan(const Parameters& parameters) {
  RecordPlan plan{.command = parameters.all("command"),
                  .duration = parameters.parse("duration", parseDuration),
                  .interval = parameters.parse("interval", parseSamplingInterval).value_or(1ms),
                  .native = parameters.has("native")};
  if (const auto event = parameters.choice("event", {"cycles", "cpu-clock"})) {
    plan.event = static_cast<SampledEvent>(*event);
  }
  const bool hasPid = parameters.has("pid");
  if (plan.command.empty() && !hasPid) {
    throw UsageError("name a command to profile, as in: hotframe record -- php script.php");
  }
  if (!plan.command.empty() && hasPid) {
    throw UsageError("give either --pid or a command, not both");
  }
  if (!plan.native && (hasPid || plan.event)) {
    throw UsageError("--pid and --event need --native; for PHP that is running, use hotframed");
  }
  if (plan.duration && (!hasPid || plan.duration == 0s)) {
    throw UsageError(
        "--duration is a time above zero, for --pid; limit a command with \"timeout\"");
  }
  plan.runs = parameters.parse("runs", parseCount).value_or(1);
  if (plan.runs == 0 || plan.runs > kMaxRuns || (hasPid && parameters.has("runs"))) {
    throw UsageError(fmt::format("--runs is a number from 1 to {}, for a command", kMaxRuns));
  }
  plan.pid = parameters.parse("pid", parseRunningPid);
  return plan;
}

void prepareEnvironment(const RecordPlan& plan, const Parameters& parameters,
                        const AgentSetup& setup) {
  if (plan.native) {
    ::setenv("PERF_NATIVE", "1", 1);
    switchSymbolsOn();
  }
  if (parameters.has("memory")) {
    ::setenv("PERF_MEMORY", "on", 1);
  }
  try {
    setup.loadExtension(findExtension(parameters.get("extension")), plan.interval);
  } catch (const std::runtime_error& error) {
    if (!plan.native || parameters.has("extension")) {
      throw;
    }
    warn(fmt::format("PHP's own functions will not be seen, since {}", error.what()));
  }
}

// A command goes ahead without perf_event, which PHP does not need.
void startSampler(const RecordPlan& plan, Ingest& ingest, const std::vector<Label>& labels,
                  std::optional<NativeSampler>& sampler) {
  try {
    sampler.emplace(NativeSampler::Options{plan.interval, plan.event, {}, labels}, ingest,
                    [&ingest](const Profile& profile) { ingest.submit(profile); });
    plan.pid ? sampler->follow(*plan.pid) : sampler->followSpawned();
  } catch (const PerfError& error) {
    if (plan.pid || plan.event) {
      throw;
    }
    sampler.reset();
    warn(fmt::format("only PHP can be sampled; {}", error.what()));
  }
}

// Each run has an ingest of its own, whose end parts its samples from the next one's.
RunResult recordRun(const RecordPlan& plan, const std::vector<Label>& labels,
                    const std::string& socket, const rlimit& ownLimit,
                    const BlockedSignals& signals, PhpWatch& watch, RecordingWriter& recording) {
  Ingest ingest(
      {.socket = socket, .labels = labels, .keepsTimelines = true, .speedInterval = kSpeedInterval},
      recording);
  std::optional<NativeSampler> sampler;
  if (plan.native) {
    startSampler(plan, ingest, labels, sampler);
  }

  int status = 0;
  bool wasInterrupted = false;
  if (plan.pid) {
    warn(fmt::format("sampling process {} {}", *plan.pid,
                     plan.duration ? "for " + formatSeconds(toSeconds(*plan.duration))
                                   : "until it ends, or until Ctrl-C"));
    ingest.speedMeter().follow(*plan.pid);
    awaitProcess(*plan.pid, plan.duration, signals);
  } else {
    pid_t child = 0;
    ::setrlimit(RLIMIT_NOFILE, &ownLimit);  // for the command to inherit
    if (const int error = spawnCommand(plan.command, signals.previousMask(), child); error != 0) {
      warn(fmt::format("cannot run {}: {}", quote(plan.command.front()), std::strerror(error)));
      return {W_EXITCODE(error == ENOENT ? 127 : 126, 0), std::nullopt};
    }
    allowAllDescriptors();
    if (plan.native) {
      ingest.speedMeter().follow(child);
    }
    watch.lookAtArguments(plan.command);
    status = superviseCommand(child, signals, ingest, sampler ? nullptr : &watch, wasInterrupted);
  }

  if (sampler) {
    sampler->stop();
  }
  ingest.stop();
  std::optional<NativeStatus> native;
  if (sampler) {
    sampler->finish([&](const Profile& profile) { recording.append(profile, {}); });
    native = sampler->status();
  }
  return {status, ingest.status(), native, wasInterrupted};
}

// Returns the command's wait status.
int record(const Parameters& parameters, const BlockedSignals& signals) {
  const RecordPlan plan = parseRecordPlan(parameters);
  const auto path = parameters.get("output").value_or(kDefaultRecording);
  OutputFile file(path);
  RecordingWriter recording(file);
  const AgentSetup setup;
  if (!plan.pid) {
    prepareEnvironment(plan, parameters, setup);
  }
  const rlimit ownLimit = allowAllDescriptors();
  PhpWatch watch;
  RunResult last;
  for (std::uint64_t run = 1; run <= plan.runs && last.status == 0; ++run) {
    std::vector<Label> labels{{kHostLabel, hostName()}};
    if (plan.runs > 1) {
      labels.emplace_back(kRunLabel, std::to_string(run));
      warn(fmt::format("run {} of {}", run, plan.runs));
    }
    last = recordRun(plan, labels, setup.socket(), ownLimit, signals, watch, recording);
    if (!last.ingest) {
      return last.status;
    }
    if (last.wasInterrupted) {
      break;
    }
    if (run < plan.runs && last.status == 0) {
      warnOfCutProcesses(*last.ingest);
    }
  }
  const auto& [status, ingest, native, wasInterrupted] = last;

  // A run that is shorter than the interval still has its calls, errors and allocations.
  const bool keepsEarlier = recording.isEmpty() && file.replacesFile();
  if (!keepsEarlier) {
    recording.finish();
    file.commit();
  }
  if (recording.sampledTime() == Duration{} && recording.lostTime() == Duration{}) {
    warn("no samples: " + explainEmptyRecording(ingest.value_or(IngestStatus{}), native, watch,
                                                plan.interval, status != 0));
    if (keepsEarlier) {
      warn(fmt::format("the earlier {} is left as it was", path));
    }
  } else {
    summariseRecording(recording, ingest.value_or(IngestStatus{}), native, path);
  }
  return status;
}

// Ending as the command did lets a shell see, for one, that its loop was interrupted.
int runRecord(const Parameters& parameters) {
  std::signal(SIGCHLD, SIG_DFL);
  const BlockedSignals signals{SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                               SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE, SIGXFSZ};
  const int status = record(parameters, signals);
  if (!WIFSIGNALED(status)) {
    return WEXITSTATUS(status);
  }
  const rlimit noCore{};
  ::setrlimit(RLIMIT_CORE, &noCore);
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, WTERMSIG(status));
  std::signal(WTERMSIG(status), SIG_DFL);
  std::raise(WTERMSIG(status));
  ::sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  return 128 + WTERMSIG(status);
}

}  // namespace

Command recordCommand() {
  return {
      "record",
      "Profile every PHP process that a command starts, or any program with --native",
      {{"command", "COMMAND...", "The command to run, after --"},
       {"-o,--output", "FILE",
        fmt::format("The recording to write (default: {})", kDefaultRecording)},
       {"--interval", "DURATION", "The time between samples, from 100us to 1m (default: 1ms)"},
       {"--runs", "COUNT",
        "Run the command up to 100 times, so that diff can see how much runs differ (default: 1)"},
       {"--memory", "",
        "Sample PHP's allocations all the time, for --measure allocated and retained"},
       {"--native", "", "Also sample machine code, in PHP and in any other program"},
       {"--pid", "PID", "With --native: sample this running process instead of a command"},
       {"--duration", "DURATION",
        "With --pid: stop after this long (default: at Ctrl-C, or when it exits)"},
       {"--event", "EVENT",
        "With --native: cycles or cpu-clock (default: cycles, if the CPU counts them)"},
       {"--extension", "FILE", "A hotframe.so built for the PHP that will run"}},
      {"hotframe record -- php script.php", "hotframe record -o tests.hotframe -- composer test",
       "hotframe record --native -- node app.js",
       "hotframe record --native --pid 4711 --duration 10s"},
      runRecord};
}

}  // namespace hotframe
