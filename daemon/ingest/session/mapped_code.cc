#include "daemon/ingest/session/mapped_code.h"

#include "daemon/ingest/session/wire_checks.h"

namespace hotframe {

bool MappedCode::add(const wire::Mapping& mapping, FileDescriptor file, LibraryCache& libraries,
                     uid_t user) {
  require(mapping.start() < mapping.end(), "a mapping ends before it starts");
  const std::string& path = checkedName(mapping.path());
  if (++count_ > kMaxMappings) {
    return false;
  }
  if (!space_) {
    space_ = std::make_unique<AddressSpace>();
  }
  bool useful = true;
  LibraryCache::Handle library;
  if (path == "[vdso]") {
    library = libraries.vdso();
  } else if (!isAnonymousMapping(path)) {
    useful = static_cast<bool>(file);
    library = libraries.open(std::move(file), path, user);
  }
  space_->map(mapping.start(), mapping.end(), mapping.file_offset(), std::move(library));
  return useful;
}

NativePlace MappedCode::place(std::uint64_t address, CodeTime time,
                              const std::shared_ptr<const JitSources>& jit) const {
  if (const auto found = space_ ? space_->find(address) : std::nullopt) {
    return found->library ? NativePlace{found->library, nullptr, found->offset}
                          : NativePlace{nullptr, jit, address, time};
  }
  return {};
}

}  // namespace hotframe
