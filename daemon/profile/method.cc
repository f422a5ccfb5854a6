#include "daemon/profile/method.h"

#include <algorithm>
#include <array>

namespace hotframe {
namespace {

constexpr std::array<std::string_view, 8> kMethods{"GET",   "HEAD",   "POST",    "PUT",
                                                   "PATCH", "DELETE", "OPTIONS", "OTHER"};

bool isMethod(std::string_view text) { return std::ranges::count(kMethods, text) > 0; }

}  // namespace

void setMethod(Context& context, std::string_view method) {
  std::erase_if(context.labels, [](const Label& label) { return label.first == kMethodLabel; });
  if (!method.empty()) {
    context.setLabel(kMethodLabel, std::string(isMethod(method) ? method : kMethods.back()));
  }
}

std::pair<std::string_view, std::string_view> splitMethod(std::string_view text) {
  const auto space = text.find(' ');
  if (space == text.npos || !isMethod(text.substr(0, space))) {
    return {{}, text};
  }
  return {text.substr(0, space), text.substr(space + 1)};
}

std::string routeWithMethod(const Context& context) {
  const auto method = context.label(kMethodLabel);
  const bool goesWithoutSaying = method.empty() || method == kMethods.front() ||
                                 context.route.empty() ||
                                 splitMethod(context.route).first == method;
  return goesWithoutSaying ? context.route : std::string(method) + " " + context.route;
}

}  // namespace hotframe
