#include "daemon/profile/shifting_names.h"

#include <algorithm>

namespace hotframe {

bool isNamedByLine(std::string_view name) {
  const auto end = name.rfind('}');
  return name.starts_with('{') && end != std::string_view::npos && name.find(':') < end;
}

bool isNamedByHash(const std::string& name) { return withoutHashes(name).size() < name.size(); }

std::string withoutHashes(std::string name) {
  constexpr std::size_t kShortest = 12;
  constexpr const char* kDigits = "0123456789abcdef";
  for (auto at = name.find_first_of(kDigits); at != std::string::npos;) {
    const auto length = std::min(name.find_first_not_of(kDigits, at), name.size()) - at;
    if (length >= kShortest) {
      name.replace(at, length, "#");
    }
    at = name.find_first_of(kDigits, at + (length >= kShortest ? 1 : length));
  }
  return name;
}

}  // namespace hotframe
