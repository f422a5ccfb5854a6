#include "daemon/service/import.h"

#include <fmt/core.h>

#include <csignal>

#include "daemon/clickhouse/import.h"
#include "daemon/os/log.h"
#include "daemon/service/config.h"
#include "daemon/text/errors.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {

int runImport(const Parameters& options) {
  const auto config = loadConfig(options);
  const auto target = config.clickhouseOptions();
  if (!target || options.has("check-config")) {
    throw UsageError(
        "--import-store goes with --store clickhouse://HOST:PORT/DATABASE, and not with "
        "--check-config");
  }
  std::signal(SIGPIPE, SIG_IGN);
  const auto store = clickhouse::openStore(*target, config.host, config.retention, {},
                                           {.interval = {}, .patience = std::chrono::hours(1)});
  const auto since = secondOf(currentSecond() - config.retention.age);
  const auto imported = clickhouse::importStore(
      *options.get("import-store"), since, *store, [](Second hour, auto done, auto all) {
        fmt::print(stderr, "{} of {}: the hour from {}\n", done, all, formatTime(hour));
      });
  fmt::print("copied {} since {}{}\n", counted(imported.copied, "host hour"),
             formatTime(std::max(since, Second{})),
             imported.known == 0 ? "" : fmt::format(", and {} had been before", imported.known));
  if (imported.damaged > 0) {
    logWarning("some of the store is damaged: all that can be read was copied");
  }
  return imported.damaged > 0 ? 1 : 0;
}

}  // namespace hotframe
