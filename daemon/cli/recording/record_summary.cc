#include "daemon/cli/recording/record_summary.h"

#include <fmt/core.h>

#include "daemon/cli/terminal.h"
#include "daemon/text/quantity.h"

namespace hotframe {

std::string explainEmptyRecording(const IngestStatus& status,
                                  const std::optional<NativeStatus>& native, const PhpWatch& watch,
                                  Duration interval, bool commandFailed) {
  if (!status.refusals.empty()) {
    return status.refusals.front().reason;
  }
  if (status.counters.connections == 0 && !native) {
    return watch.explainSilence();
  }
  if (status.counters.withoutGoodbye > 0) {
    return "PHP was killed, or still starting, before it sent any: let it run for a second";
  }
  if (commandFailed) {
    return "the command failed before the first tick";
  }
  return fmt::format("the run {} for the interval of {}: try a shorter --interval",
                     native ? "used too little CPU time" : "was too short",
                     formatSeconds(toSeconds(interval)));
}

void warnOfCutProcesses(const IngestStatus& status) {
  if (const auto cut = status.counters.withoutGoodbye - status.counters.ringsRead; cut > 0) {
    warn(fmt::format("the last half second may be missing from {} that did not exit normally first",
                     counted(cut, "process")));
  }
}

void summariseRecording(const RecordingWriter& recording, const IngestStatus& status,
                        const std::optional<NativeStatus>& native, const std::string& path) {
  const auto lost = recording.lostTime();
  const bool usedPerf = native && native->samples > 0;
  warn(fmt::format("recorded {} in {}{}{}; see it with: hotframe top -i {}",
                   formatSeconds(toSeconds(recording.sampledTime())),
                   counted(recording.ticks(), "sample"),
                   usedPerf && native->samples == recording.ticks() ? " of " + native->event : "",
                   lost > Duration{} ? ", and lost " + formatSeconds(toSeconds(lost)) : "", path));
  warnOfCutProcesses(status);
  if (!native) {
    return;
  }
  if (native->lostRecords > 0 || native->throttles > 0) {
    warn(fmt::format("the kernel dropped {} and paused sampling {}: try a longer --interval",
                     counted(native->lostRecords, "record"), counted(native->throttles, "time")));
  }
  if (usedPerf && !native->seesKernel) {
    warn("time in the kernel is left out: that takes root, or kernel.perf_event_paranoid=1");
  }
  for (const std::string& problem : native->problems) {
    warn(problem);
  }
}

}  // namespace hotframe
