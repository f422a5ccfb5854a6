#include "agent/core/delivery/function_catalog.h"

#include <limits>

namespace hotframe::agent {

FunctionId FunctionCatalog::idOf(const FunctionText& function) noexcept {
  if (entries_.size() == std::numeric_limits<std::uint16_t>::max()) {
    return FunctionId::kNone;
  }
  try {
    const auto offset = static_cast<std::uint32_t>(texts_.size());
    texts_.append(function.name).append(function.className).append(function.file);
    entries_.push_back({.offset = offset,
                        .firstLine = function.firstLine,
                        .nameSize = static_cast<std::uint16_t>(function.name.size()),
                        .classSize = static_cast<std::uint16_t>(function.className.size()),
                        .fileSize = static_cast<std::uint16_t>(function.file.size()),
                        .kind = function.kind,
                        .wire = {}});
  } catch (const std::bad_alloc&) {
    return FunctionId::kNone;
  }
  return static_cast<FunctionId>(entries_.size());
}

FunctionText FunctionCatalog::text(FunctionId id) const {
  const Entry& entry = entries_.at(index(id));
  const std::string_view all = std::string_view(texts_).substr(entry.offset);
  return {.kind = entry.kind,
          .name = all.substr(0, entry.nameSize),
          .className = all.substr(entry.nameSize, entry.classSize),
          .file = all.substr(entry.nameSize + entry.classSize, entry.fileSize),
          .firstLine = entry.firstLine};
}

void FunctionCatalog::forgetWireNumbers() noexcept {
  for (Entry& entry : entries_) {
    entry.wire = {};
  }
}

void FunctionCatalog::clear() noexcept {
  entries_.clear();
  texts_.clear();
}

}  // namespace hotframe::agent
