#include "daemon/symbols/address_space.h"

#include <algorithm>
#include <cstring>

namespace hotframe {

bool isAnonymousMapping(std::string_view path) {
  const auto kinds = {"//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV"};
  return path != "[vdso]" &&
         (!path.starts_with('/') ||
          std::ranges::any_of(kinds, [&](const char* kind) { return path.starts_with(kind); }));
}

void AddressSpace::map(std::uint64_t start, std::uint64_t end, std::uint64_t fileOffset,
                       LibraryCache::Handle library, CodeTime time) {
  if (start >= end) {
    return;
  }
  Source source{
      static_cast<std::uint64_t>(std::ranges::find(libraries_, library) - libraries_.begin()),
      fileOffset};
  if (source.library > kMaxLibraries) {
    source.library = 0;
  } else if (source.library == libraries_.size()) {
    libraries_.push_back(std::move(library));
  }
  // JITs switch the same pages between writable and executable all the time.
  if (source.library == 0 && end - start <= (1U << 20)) {
    bool known = true;
    for (std::uint64_t at = 0; known && at < end - start; at += 4096) {
      const auto place = find(start + at);
      known = place && !place->library;
    }
    if (known) {
      return;
    }
  }
  mappings_.load(start, end - start, {reinterpret_cast<const char*>(&source), sizeof source}, time);
}

std::optional<AddressSpace::Place> AddressSpace::find(std::uint64_t address, CodeTime time) const {
  const auto mapping = mappings_.find(address, time);
  if (!mapping) {
    return std::nullopt;
  }
  Source source{};
  std::memcpy(&source, mapping->name.data(), sizeof source);
  return Place{libraries_[source.library], address - mapping->start + source.fileOffset};
}

AddressSpace AddressSpace::copyAt(CodeTime time) const {
  AddressSpace copy;
  copy.libraries_ = libraries_;
  for (const Code& mapping : mappings_.list(time)) {
    copy.mappings_.load(mapping.start, mapping.size, mapping.name, {});
  }
  return copy;
}

}  // namespace hotframe
