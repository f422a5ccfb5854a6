// hotframe watch: has the next requests of a kind sampled finely, and waits for them.
#include <fmt/core.h>

#include "daemon/cli/ask.h"
#include "daemon/cli/host/host_commands.h"
#include "daemon/cli/queries/query_commands.h"
#include "daemon/os/output_file.h"
#include "daemon/os/signals.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

WatchAnswer askOfWatch(const char* method, const char* endpoint, const Parameters& parameters) {
  auto answer = fromJson<WatchAnswer>(askDaemon(method, endpoint, parameters));
  if (!answer.note.empty()) {
    warn(answer.note);
  }
  return answer;
}

WatchAnswer awaitEnd(WatchAnswer watch, const Parameters& named, const BlockedSignals& signals) {
  warn(fmt::format("watching for {}; Ctrl-C ends it", counted(watch.wanted, "request")));
  while (watch.isOn) {
    const auto before = watch.taken;
    const bool isInterrupted = signals.wait(200ms).has_value();
    watch = isInterrupted ? askOfWatch("POST", "unwatch", named)
                          : askOfWatch("GET", "watch-progress", named);
    if (isInterrupted && watch.isOn) {
      warn("waiting for the requests that are under way; Ctrl-C again gives them up");
    }
    if (watch.taken != before) {
      warn(fmt::format("{} of {}", watch.taken, watch.wanted));
    }
  }
  return watch;
}

int runWatch(const Parameters& parameters) {
  const BlockedSignals signals{SIGHUP, SIGINT, SIGTERM};
  const auto path = parameters.get("output");
  std::optional<OutputFile> file;
  if (path) {
    file.emplace(*path);
  }
  const auto begun = askOfWatch("POST", "watch", parameters);
  Parameters named = parameters;
  for (const auto* name : {"service", "route", "id", "count", "for"}) {
    named.remove(name);
  }
  named.add("watch", std::to_string(begun.watch));

  if (awaitEnd(begun, named, signals).taken == 0) {
    throw std::runtime_error(
        "no such request came: check the names in \"hotframe routes\", or wait longer with --for");
  }
  if (file) {
    file->write(askDaemon("GET", "watch-recording", named));
    file->commit();
  }
  show<RequestsAnswer>(askDaemon("GET", "watch-requests", named), parameters, renderRequests);
  warn("open one with: hotframe request ID" + (path ? "; or all: hotframe top -i " + *path : ""));
  return 0;
}

}  // namespace

Command watchCommand() {
  return {
      "watch",
      "Sample the next requests of a route every 1ms, with their allocations, and keep them",
      Options{{"--route", "ROUTE", "Only this route, or one method of it: \"POST /cart\""},
              {"--service", "NAME", "Only this service"},
              {"--id", "ID", "Only requests with this id or trace id"},
              {"--count", "COUNT", "Stop after this many requests (default: 10, or 1 with --id)"},
              {"--for", "DURATION", "Stop after this long (default: 1m)"},
              {"-o,--output", "FILE", "Also write them to this recording"}} +
          daemonOptions(),
      {"hotframe watch --route /checkout --count 10", "hotframe watch --id mine -o mine.hotframe"},
      runWatch};
}

}  // namespace hotframe
