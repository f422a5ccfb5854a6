// A sample's attributes: all that is known of it but its stack, its state and its time. Samples
// refer to one interned set of them, their context, so no store or message spells them out.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "daemon/profile/measure.h"

namespace hotframe {

using Label = std::pair<std::string, std::string>;

// The daemon sets the first two, whatever an agent sends. The agent sets the third.
inline constexpr const char* kHostLabel = "host";
inline constexpr const char* kUidLabel = "uid";
inline constexpr const char* kReleaseLabel = "release";

inline bool isDaemonsLabel(std::string_view key) { return key == kHostLabel || key == kUidLabel; }

struct Context {
  std::string service;
  std::string route;
  std::vector<Label> labels;  // sorted, with each key once
  // Of samples and losses. Requests and their totals have time's.
  Measure measure;

  // Empty if there is no such label.
  std::string_view label(std::string_view key) const;
  std::string_view host() const { return label(kHostLabel); }
  std::string_view uid() const { return label(kUidLabel); }
  std::string_view release() const { return label(kReleaseLabel); }

  void setLabel(const std::string& key, const std::string& value);
  Context withRoute(std::string other) const {
    return {service, std::move(other), labels, measure};
  }
  // With no route, and only those labels.
  Context brief(std::initializer_list<const char*> keys = {}) const;

  bool operator==(const Context&) const = default;
};

// One of a context's keys, to filter or group by.
struct Attribute {
  enum class Kind : std::uint8_t { kService, kRoute, kLabel };

  Kind kind = Kind::kLabel;
  std::string key;  // "service", "route" or the label's

  // "service", "route", "host" or "label:KEY". All but KEY may be in any letter case.
  static std::optional<Attribute> named(std::string_view name);

  bool isHost() const { return kind == Kind::kLabel && key == kHostLabel; }
  std::string_view valueIn(const Context& context) const;
};

}  // namespace hotframe
