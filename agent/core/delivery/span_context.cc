#include "agent/core/delivery/span_context.h"

#include "agent/core/delivery/messages.h"
#include "proto/cut_text.h"
#include "proto/route_shape.h"

namespace hotframe::agent {

bool SpanContext::setGrouping(Grouping grouping) {
  grouping_ = std::move(grouping);
  configuredLabels_ = parseLabels(grouping_.labels);
  routeNamer_ = RouteNamer(grouping_.routes, grouping_.routeKeys);
  return findRoot();
}

bool SpanContext::setScript(std::string_view path) {
  if (path == script_) {
    return false;
  }
  script_ = path;
  return findRoot();
}

bool SpanContext::findRoot() {
  group_.clear();
  const AppRoot previous = std::exchange(root_, AppRoot::find(grouping_.root, script_));
  return root_ != previous;
}

void SpanContext::startSpan(std::string_view uri) {
  setRoute(uri.empty() ? Route() : routeNamer_.name(uri));
  setLabels({});
}

void SpanContext::setRoute(Route route) {
  if (route != route_) {
    route_ = std::move(route);
    context_.clear();
  }
}

void SpanContext::setStatus(std::uint32_t status) {
  if (status == route::kNotFoundStatus && route_.source == route::Source::kPath) {
    setRoute({std::string(route::kNotFound)});
  }
}

void SpanContext::setLabels(std::string_view packed) {
  if (packed != labels_) {
    labels_ = packed;
    group_.clear();
  }
}

std::string_view SpanContext::service() const {
  if (!grouping_.service.empty()) {
    return grouping_.service;
  }
  if (script_.empty()) {
    return lastResortService_;
  }
  return cutText(std::string_view(script_).substr(script_.rfind('/') + 1), wire::kMaxValueBytes);
}

const std::string& SpanContext::encodedGroup() {
  if (group_.empty()) {
    group_ = encodeWith(labels_);
    context_.clear();
  }
  return group_;
}

void SpanContext::appendRouteTo(std::string& group) const {
  appendRoute(route_.name, group, route_.source);
}

const std::string& SpanContext::encoded() {
  const std::string& group = encodedGroup();
  if (context_.empty()) {
    context_ = group;
    appendRouteTo(context_);
  }
  return context_;
}

std::string SpanContext::encodeWith(std::string_view packedLabels) const {
  Labels labels;
  if (!root_.release().empty()) {
    labels["release"] = root_.release();
  }
  for (std::string_view packed : {configuredLabels_.packed(), packedLabels}) {
    while (!packed.empty()) {
      const auto [key, value] = LabelSet::unpack(packed);
      labels[std::string(key)] = value;
    }
  }
  return encodeGroup(service(), labels);
}

}  // namespace hotframe::agent
