// What of an outbound request may leave the process: its server, its method, and its path as a
// route would have it.
#pragma once

#include <string>
#include <string_view>

namespace hotframe::agent {

struct UrlShape {
  // A URL without a scheme is HTTP, as it is to curl. Another scheme takes the place of the method
  // and the path.
  UrlShape(std::string_view method, std::string_view url);

  std::string server;  // with the port that the URL states; empty if it has no valid host
  std::string request;
};

// All that the shape depends on.
std::string_view withoutQuery(std::string_view url) noexcept;

}  // namespace hotframe::agent
