// The labels that an application has set, packed into one string that can go into an event.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hotframe::agent {

class LabelSet {
 public:
  // With as many again from the settings, the release and the daemon's own, this stays within the
  // protocol's limit.
  static constexpr std::size_t kMaxLabels = 14;
  static constexpr std::size_t kMaxBytes = 255;  // longer values are cut

  // Letters, digits, '_', '.' and '-', so that a key can be written in a selector.
  static bool validKey(std::string_view key) noexcept;

  // No value removes the label. False if the key is not valid or the set is full.
  bool set(std::string_view key, std::optional<std::string_view> value);
  void clear() noexcept { packed_.clear(); }
  // As ring::takeLabel reads them.
  std::string_view packed() const noexcept { return packed_; }

 private:
  std::string packed_;
};

}  // namespace hotframe::agent
