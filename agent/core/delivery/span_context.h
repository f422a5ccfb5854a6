// The service, route, labels and root that a thread's samples fall under, as its events so far
// have set them.
#pragma once

#include <string>
#include <string_view>

#include "agent/core/context/app_root.h"
#include "agent/core/context/route_namer.h"
#include "agent/core/os/clock.h"

namespace hotframe::agent {

class SpanContext {
 public:
  // For programs that have neither a configured service nor a script.
  explicit SpanContext(std::string lastResortService)
      : lastResortService_(std::move(lastResortService)) {}

  // Both return whether the root has changed.
  bool setGrouping(std::string_view service, std::string_view packedLabels, std::string_view root);
  bool setScript(std::string_view path);

  void setRoute(std::string_view name, route::Source source = route::Source::kProgram);
  void setMethod(std::string_view method);
  // A request that has no name and was not found shares one route with all the others.
  void setStatus(std::uint64_t status);
  void setLabels(std::string_view packed);

  std::string_view service() const;
  const AppRoot& root() const { return root_; }
  std::string_view script() const { return script_; }
  const std::string& method() const { return method_; }
  bool hasRoute() const { return !route_.name.empty(); }

  // Its group, and then its route.
  const std::string& encoded();
  const std::string& encodedGroup();
  void appendRouteTo(std::string& group) const;
  // Without what belongs to the span, for losses that may be from any.
  std::string encodedOutsideSpan() const { return encodeWith({}); }

 private:
  bool findRoot();
  std::string encodeWith(std::string_view packedLabels) const;

  const std::string lastResortService_;
  std::string configuredService_;
  std::string configuredLabels_;
  std::string configuredRoot_;
  std::string script_;
  AppRoot root_;
  Route route_;
  std::string method_;
  std::string labels_;

  // Each is empty while it is out of date.
  std::string group_;
  std::string context_;
};

}  // namespace hotframe::agent
