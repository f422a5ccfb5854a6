// hotframe pause and its inverse, resume: switch sampling without restarting PHP.
#include "daemon/cli/ask.h"
#include "daemon/cli/host/host_commands.h"
#include "daemon/query/host/answers.h"

namespace hotframe {
namespace {

int change(const char* endpoint, const Parameters& parameters) {
  return show<PausesAnswer>(askDaemon("POST", endpoint, parameters), parameters,
                            [](const PausesAnswer& answer) {
                              for (const auto& pause : answer.pauses) {
                                printLine(describe(pause));
                              }
                              print(answer.pauses.empty() ? "every service is sampled\n" : "");
                            });
}

Options serviceOptions() {
  return Options{{"--service", "NAME", "Only this service (default: all)"}} + daemonOptions();
}

}  // namespace

Command pauseCommand() {
  return {"pause",
          "Stop sampling, without restarting PHP",
          Options{{"--for", "DURATION", "Resume after this long"}} + serviceOptions(),
          {"hotframe pause --service shop --for 30m"},
          [](const Parameters& parameters) { return change("pause", parameters); }};
}

Command resumeCommand() {
  return {"resume",
          "End a pause",
          serviceOptions(),
          {"hotframe resume"},
          [](const Parameters& parameters) { return change("resume", parameters); }};
}

}  // namespace hotframe
