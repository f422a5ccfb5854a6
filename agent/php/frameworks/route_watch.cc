#include "agent/php/frameworks/route_watch.h"

#include <string>

#include "agent/php/request_life.h"
#include "proto/cut_text.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

// Just after the bracket that closes the one at the start.
std::size_t endOfGroup(std::string_view text, char close) {
  int depth = 0;
  bool inSet = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') {
      ++at;
    } else if (inSet || c == '[') {
      inSet = c != ']';
    } else if (c == text.front()) {
      ++depth;
    } else if (c == close && --depth == 0) {
      return at + 1;
    }
  }
  return text.size();
}

std::string withoutExpressions(std::string_view pattern) {
  std::string plain;
  while (!pattern.empty()) {
    const bool braces = pattern.starts_with('{');
    const std::size_t name = braces                        ? 1
                             : pattern.starts_with("(?P<") ? 4
                             : pattern.starts_with("(?<")  ? 3
                                                           : 0;
    if (name == 0) {
      plain += pattern.front();
      pattern.remove_prefix(1);
      continue;
    }
    const std::string_view rest = pattern.substr(name);
    plain.append("{").append(rest.substr(0, rest.find_first_of(":}>"))).append("}");
    pattern.remove_prefix(endOfGroup(pattern, braces ? '}' : ')'));
  }
  return plain;
}

}  // namespace

bool awaitsRoute() noexcept {
  const agent::Sampler* sampler = currentThread().sampler();
  return sampler != nullptr && !sampler->work().method.empty() && !sampler->work().routeWasOffered;
}

void offerRoute(std::initializer_list<std::string_view> parts) noexcept {
  currentThread().withSampler([&](agent::Sampler& sampler) {
    std::string route;
    for (const std::string_view part : parts) {
      route += part.substr(0, wire::kMaxValueBytes + 1);
    }
    if (!sampler.work().method.empty()) {
      sampler.offerRoute(cutText(route, wire::kMaxValueBytes));
    }
  });
}

void offerPattern(std::string_view prefix, std::string_view pattern) noexcept {
  currentThread().withSampler([&](agent::Sampler&) {
    offerRoute({prefix, withoutExpressions(pattern)});
  });
}

bool offerNotFoundIf404() noexcept {
  const bool notFound = currentThread().result().status == route::kNotFoundStatus;
  if (notFound) {
    offerRoute({route::kNotFound});
  }
  return notFound;
}

}  // namespace hotframe::php
