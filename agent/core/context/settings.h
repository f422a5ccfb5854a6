// The agent's settings: as the user wrote them, and as they are understood.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "agent/core/context/label_set.h"
#include "agent/core/context/request_ids.h"
#include "agent/core/os/clock.h"

namespace hotframe::agent {

inline constexpr Nanos kShortestInterval = std::chrono::microseconds(100);
inline constexpr Nanos kLongestInterval = std::chrono::minutes(1);

// How samples are named and grouped. It may differ from one request to the next.
struct Grouping {
  std::string service;  // empty: the script's name
  std::string labels;
  std::string root;
  std::string routes;
  std::string routeKeys;

  bool operator==(const Grouping&) const = default;
};

struct SettingTexts {
  std::string interval;
  std::string socket;
  std::string budget;
  std::string requestId;
  Grouping grouping;
  std::string native;
  std::string memory;

  bool operator==(const SettingTexts&) const = default;
};

struct Settings {
  Nanos interval{};  // zero: off
  std::string socket;
  std::optional<double> budget;  // a share of one core
  IdHeaders idHeaders;
  Grouping grouping;
  bool native = false;
  double memoryShare = 0;  // of the time in which allocations are sampled
  std::string warning;     // about a value that was adjusted
};

// Its message names the variable and the forms that it accepts.
struct BadSetting : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// These throw BadSetting.
Settings parseSettings(const SettingTexts& texts);
bool parseNative(std::string_view text);
LabelSet parseLabels(std::string_view text);

// The items of a comma-separated list, without blanks around them and without empty ones.
std::vector<std::string_view> splitList(std::string_view text);

}  // namespace hotframe::agent
