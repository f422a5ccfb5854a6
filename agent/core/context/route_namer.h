// Turns a request's URI into its route. Nothing else of the URI leaves the process.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "proto/route_source.h"

namespace hotframe::agent {

struct Route {
  std::string name;  // empty outside requests
  route::Source source = route::Source::kProgram;

  bool operator==(const Route&) const = default;
};

class RouteNamer {
 public:
  RouteNamer() = default;
  // Both are comma-separated lists. In a pattern, {name} stands for one path segment and a final *
  // for any number of them.
  RouteNamer(std::string_view patterns, std::string_view queryKeys);

  // The first pattern that matches, or else the shape of the path. Then come the query keys that
  // are present, with the shapes of their values.
  Route name(std::string_view uri) const;

 private:
  void appendQuery(std::string_view query, std::string& route) const;

  std::vector<std::string> patterns_;
  std::vector<std::string> queryKeys_;
};

}  // namespace hotframe::agent
