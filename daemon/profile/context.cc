#include "daemon/profile/context.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace hotframe {

std::string_view Context::label(std::string_view key) const {
  for (const auto& [name, value] : labels) {
    if (name == key) {
      return value;
    }
  }
  return {};
}

void Context::setLabel(const std::string& key, const std::string& value) {
  const auto at = std::lower_bound(labels.begin(), labels.end(), Label(key, ""));
  if (at != labels.end() && at->first == key) {
    at->second = value;
  } else {
    labels.emplace(at, key, value);
  }
}

Context Context::brief(std::initializer_list<const char*> keys) const {
  Context context{.service = service, .measure = measure};
  for (const auto* key : keys) {
    context.setLabel(key, std::string(label(key)));
  }
  return context;
}

std::optional<Attribute> Attribute::named(std::string_view name) {
  constexpr std::string_view kLabelPrefix = "label:";
  const auto lower = absl::AsciiStrToLower(std::string(name));
  if (lower.starts_with(kLabelPrefix)) {
    return Attribute{Kind::kLabel, std::string(name.substr(kLabelPrefix.size()))};
  }
  if (lower == kHostLabel) {
    return Attribute{Kind::kLabel, lower};
  }
  if (lower == "service" || lower == "route") {
    return Attribute{lower == "route" ? Kind::kRoute : Kind::kService, lower};
  }
  return std::nullopt;
}

std::string_view Attribute::valueIn(const Context& context) const {
  if (kind == Kind::kLabel) {
    return context.label(key);
  }
  return kind == Kind::kRoute ? context.route : context.service;
}

}  // namespace hotframe
