// What of an outbound request may leave the process: its server, its method, and its path without
// values.
#pragma once

#include "agent/core/calls/path_words.h"

namespace hotframe::agent {

struct UrlShape {
  UrlShape() = default;
  // A URL without a scheme is HTTP, as it is to curl. `words` is null for a path that is known to
  // have no names in it.
  UrlShape(std::string_view url, PathWords* words);

  // Such as "GET /orders/{number}". Another scheme takes the place of the method and the path.
  std::string request(std::string_view method) const;

  std::string server;  // with the port that the URL states; empty if it has no valid host
  std::string path;
  std::string otherScheme;  // in capitals
};

// Such as a method or a command. Empty unless it is a short word of letters and `symbols`.
std::string inCapitals(std::string_view word, std::string_view symbols = {});

}  // namespace hotframe::agent
