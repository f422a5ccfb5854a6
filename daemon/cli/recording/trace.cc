// hotframe trace: saves an Intel PT snapshot of each thread of a process.
#include <fmt/core.h>

#include "daemon/cli/recording/record_commands.h"
#include "daemon/cli/recording/record_target.h"
#include "daemon/cli/terminal.h"
#include "daemon/native/trace_capture.h"
#include "daemon/native/trace_folder.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

int runTrace(const Parameters& parameters) {
  if (!parameters.has("pid") || !parameters.has("output")) {
    throw UsageError("name a process and a folder, as in: hotframe trace --pid 4711 -o trace");
  }
  const auto duration =
      parameters.parse("duration", parseDuration).value_or(std::chrono::seconds(1));
  TraceOptions options;
  options.bufferBytes = parameters.parse("buffer", parseSize).value_or(options.bufferBytes);
  options.tsc = parameters.choice("tsc", {"on", "off"}).value_or(0) == 0;
  options.psbBytes = parameters.parse("psb-period", parseSize).value_or(options.psbBytes);
  const std::uint32_t pid = *parameters.parse("pid", parseRunningPid);
  const IntelPt pt(parameters.get("sysfs").value_or("/sys"));
  const TraceSettings settings = pt.settle(options);

  const BlockedSignals signals{SIGHUP, SIGINT, SIGTERM};
  allowAllDescriptors();
  TraceFolder folder(*parameters.get("output"));
  TraceCapture capture(pid, settings);
  awaitProcess(pid, duration, signals);
  capture.stop();
  for (const std::string& problem : folder.addProcess(pid)) {
    warn(problem);
  }
  std::uint64_t bytes = 0;
  const std::size_t threads = capture.read([&](const ThreadTrace& thread) {
    folder.addThread(thread);
    bytes += thread.snapshot.bytes.size();
  });
  folder.finish(settings, capture.perfClock());
  warn(fmt::format("saved {} of trace from {} in {}", formatSize(bytes), counted(threads, "thread"),
                   *parameters.get("output")));
  return 0;
}

}  // namespace

Command traceCommand() {
  return {
      "trace",
      "Save an Intel PT snapshot of each thread of a process",
      {{"--pid", "PID", "The process to trace"},
       {"-o,--output", "DIR", "A new or empty folder for the snapshot"},
       {"--duration", "DURATION", "Take the snapshot after this long, or at Ctrl-C (default: 1s)"},
       {"--buffer", "SIZE", "How much to keep for each thread, a power of two (default: 4MiB)"},
       {"--tsc", "on|off", "Whether the trace has time stamps (default: on)"},
       {"--psb-period", "SIZE",
        "The distance between points where decoding can start (default: 2KiB)"},
       {"--sysfs", "DIR", "Where sysfs is mounted (default: /sys)"}},
      {"hotframe trace --pid 4711 -o trace",
       "hotframe trace --pid 4711 -o trace --buffer 64MiB --psb-period 16KiB"},
      runTrace};
}

}  // namespace hotframe
