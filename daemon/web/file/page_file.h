// The web page as one file, with the answers to its main questions inside.
#pragma once

#include "daemon/net/server.h"
#include "daemon/net/target.h"
#include "daemon/query/exports/export.h"
#include "daemon/web/file/kept_answers.h"

namespace hotframe {

struct FileOrigin {
  HttpServer::Router api;  // for the paths under kApiPrefix
  std::string fileName;    // empty for a daemon
  bool hasSourceText = false;
};

bool asksForPageFile(const Parameters& parameters);

// Takes the parameters of an export. `isAwaited` is as in an HttpRequest.
Download makePageFile(const FileOrigin& origin, const Parameters& parameters,
                      const std::function<bool()>& isAwaited, FileLimits limits = {});

}  // namespace hotframe
