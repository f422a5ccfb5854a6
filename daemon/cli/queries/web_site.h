// What "hotframe web" answers: the page, and the API from a file or passed on to a daemon. All of
// it is under a secret path, since every user of the machine can reach a loopback port.
#pragma once

#include "daemon/cli/queries/served_file.h"
#include "daemon/net/server.h"
#include "daemon/net/target.h"
#include "daemon/text/parameters.h"

namespace hotframe {

struct FileOrigin;

class WebSite {
 public:
  // Takes the command's options. Throws if the file, the daemon or the source root is no good.
  explicit WebSite(Parameters options);

  const std::string& token() const { return token_; }
  Route route(const HttpRequest& request) const;
  // For exporting the page. It must not outlive this.
  FileOrigin origin(bool withSourceText) const;

 private:
  Route routeAdmitted(HttpRequest request) const;
  Route routeApi(const HttpRequest& request, const Target& target, bool addsSource) const;
  std::string fileName() const;
  HttpResponse describeFile() const;

  Parameters options_;
  std::unique_ptr<ServedFile> file_;  // or else there is a daemon
  std::string token_;
};

}  // namespace hotframe
