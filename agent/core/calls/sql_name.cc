#include "agent/core/calls/sql_name.h"

#include "proto/route_shape.h"

namespace hotframe::agent {
namespace {

bool startsWithAnyUuid(std::string_view text) {
  return route::startsWithUuid(text) || route::startsWithUuid(text, '_');
}

// It ends where a UUID is joined to it.
std::string_view runAt(std::string_view text) {
  std::size_t size = 0;
  while (size < text.size() && route::isAlphanumeric(text[size]) &&
         !startsWithAnyUuid(text.substr(size))) {
    ++size;
  }
  return text.substr(0, size);
}

// Shorter ones, such as utf8mb4, read no better than a token.
bool isRandomRun(std::string_view run) {
  constexpr std::size_t kShortestToken = 10;
  route::RandomnessTest randomness;
  if (run.size() >= kShortestToken && std::ranges::any_of(run, route::isDigit)) {
    randomness.add(run);
  }
  return randomness.found();
}

}  // namespace

SqlName::SqlName(std::string_view name, bool isTable) noexcept {
  constexpr std::size_t kSmallNumber = 2;
  while (!name.empty() && size_ < bytes_.size()) {
    std::string_view part = runAt(name);
    if (part.empty()) {
      const bool isUuid = startsWithAnyUuid(name);
      part = name.substr(0, isUuid ? route::kUuidBytes : 1);
      append(isUuid ? route::kUuid : part);
    } else if (!isTable && part.size() <= kSmallNumber &&
               name.substr(part.size()).find_first_not_of("_`\"]") == name.npos) {
      append(part);
    } else {
      appendRun(part);
    }
    name.remove_prefix(part.size());
  }
  if (size_ == bytes_.size()) {
    size_ = route::kName.copy(bytes_.data(), bytes_.size());
  }
}

void SqlName::append(std::string_view more) noexcept {
  size_ += more.copy(bytes_.data() + size_, bytes_.size() - size_);
}

void SqlName::appendRun(std::string_view run) noexcept {
  if (const std::string_view id = route::placeholderFor(run); !id.empty() || isRandomRun(run)) {
    append(id.empty() ? route::kHash : id);
    return;
  }
  route::forEachPartOfRun(run, [&](std::size_t at, std::size_t size, bool isNumber) {
    append(isNumber ? route::kNumber : run.substr(at, size));
  });
}

}  // namespace hotframe::agent
