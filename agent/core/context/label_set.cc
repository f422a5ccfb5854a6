#include "agent/core/context/label_set.h"

#include <algorithm>

#include "proto/cut_text.h"
#include "proto/ring.h"

namespace hotframe::agent {

bool LabelSet::validKey(std::string_view key) noexcept {
  const auto allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '.' || c == '-';
  };
  return !key.empty() && key.size() <= 64 && std::ranges::all_of(key, allowed);
}

bool LabelSet::set(std::string_view key, std::optional<std::string_view> value) {
  if (!validKey(key)) {
    return false;
  }
  std::size_t others = 0;
  for (std::string_view rest = packed_; !rest.empty(); ++others) {
    const std::size_t start = packed_.size() - rest.size();
    if (ring::takeLabel(rest).first == key) {
      packed_.erase(start, packed_.size() - rest.size() - start);
      break;
    }
  }
  if (!value) {
    return true;
  }
  if (others == kMaxLabels) {
    return false;
  }
  packed_.reserve(packed_.size() + 2 + key.size() + kMaxBytes);
  for (const std::string_view text : {key, cutText(*value, kMaxBytes)}) {
    packed_ += static_cast<char>(text.size());
    packed_ += text;
  }
  return true;
}

}  // namespace hotframe::agent
