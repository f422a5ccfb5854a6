// hotframe web: the web page, for a file or a daemon.
#include "daemon/cli/queries/web.h"

#include <fmt/core.h>

#include <cstdio>

#include "daemon/cli/ask.h"
#include "daemon/cli/queries/web_site.h"
#include "daemon/net/address.h"
#include "daemon/os/signals.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/web/page.h"

namespace hotframe {
namespace {

std::uint64_t parseWebPort(const std::string& text) {
  const auto port = parseCount(text);
  if (port > 65535) {
    throw UsageError(quote(text) + " is not a port: they end at 65535");
  }
  return port;
}

int serveWebPage(const Parameters& parameters) {
  const auto port = parameters.parse("port", parseWebPort).value_or(0);
  if (!findPageFile("/page.js")) {
    throw std::runtime_error(
        "this build has no web page: install Node.js and npm, and build with -DHOTFRAME_WEB=ON");
  }
  const WebSite site(parameters);
  const TcpListener listener(fmt::format("127.0.0.1:{}", port));
  const BlockedSignals signals{SIGINT, SIGTERM};
  const HttpServer server(listener.fd(),
                          [&](const HttpRequest& request) { return site.route(request); });
  printLine(fmt::format("http://{}/{}/", listener.address().text(), site.token()));
  std::fflush(stdout);
  warn("open that address in a browser; Ctrl-C stops it");
  while (!signals.wait(std::chrono::hours(1))) {
  }
  // There is nothing to save, so it does not wait for a slow query.
  std::_Exit(0);
}

}  // namespace

Command webCommand() {
  auto source = sourceOptions();
  std::erase_if(source, [](const Option& option) { return option.names == "--json"; });
  return {"web",
          "Look at a profile in a browser",
          source + Options{{"--source-root", "DIR",
                            "A checkout to show source from (default: the current folder)"},
                           {"--port", "PORT", "The port on 127.0.0.1 (default: any free one)"}},
          {"hotframe web -i profile.hotframe", "hotframe web --source-root /srv/shop --port 8040"},
          serveWebPage};
}

}  // namespace hotframe
