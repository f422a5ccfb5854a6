#include "agent/core/delivery/span_context.h"

#include <utility>

#include "agent/core/delivery/messages.h"
#include "proto/cut_text.h"
#include "proto/route_shape.h"

namespace hotframe::agent {

bool SpanContext::setGrouping(std::string_view service, std::string_view packedLabels,
                              std::string_view root) {
  configuredService_ = service;
  configuredLabels_ = packedLabels;
  configuredRoot_ = root;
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
  const AppRoot previous = std::exchange(root_, AppRoot::find(configuredRoot_, script_));
  return root_ != previous;
}

void SpanContext::setRoute(std::string_view name, route::Source source) {
  if (name != route_.name || source != route_.source) {
    route_.name = name;
    route_.source = source;
    context_.clear();
  }
}

void SpanContext::setMethod(std::string_view method) {
  if (method != method_) {
    method_ = method;
    context_.clear();
  }
}

void SpanContext::setStatus(std::uint64_t status) {
  if (status == route::kNotFoundStatus && route_.source == route::Source::kPath) {
    setRoute(route::kNotFound);
  }
}

void SpanContext::setLabels(std::string_view packed) {
  if (packed != labels_) {
    labels_ = packed;
    group_.clear();
  }
}

std::string_view SpanContext::service() const {
  if (!configuredService_.empty()) {
    return configuredService_;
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
  appendMethod(method_, group);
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
  for (std::string_view packed : {std::string_view(configuredLabels_), packedLabels}) {
    while (!packed.empty()) {
      const auto [key, value] = ring::takeLabel(packed);
      labels[std::string(key)] = value;
    }
  }
  return encodeGroup(service(), labels);
}

}  // namespace hotframe::agent
