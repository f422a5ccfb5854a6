// What every answer has, and its JSON. That is a public interface: only add to it. Durations are
// seconds, and times of day are Unix seconds.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hotframe {

struct Answer {
  bool partial = false;
  // Why the answer is empty.
  std::string note;
  // If it is not exact: the share of the samples that it goes by.
  std::optional<double> estimatedFrom;
};

struct ErrorAnswer : Answer {
  std::string error;
};

// One line of ASCII, whatever bytes the names hold.
template <typename T>
std::string toJson(T answer);

// Ignores the members that it does not know, and leaves alone those that are absent.
template <typename T>
T fromJson(const std::string& json);

}  // namespace hotframe
