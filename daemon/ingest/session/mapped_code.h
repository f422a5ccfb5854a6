// What one agent has said about its executable memory, for placing the addresses of its samples.
#pragma once

#include "daemon/ingest/segment/native_leaves.h"
#include "daemon/symbols/address_space.h"

namespace hotframe {

namespace wire {
class Mapping;
}

class MappedCode {
 public:
  // On one connection. Later ones are ignored.
  static constexpr std::size_t kMaxMappings = 512;

  // False if the mapping, or its file, is of no use. Throws ProtocolError.
  bool add(const wire::Mapping& mapping, FileDescriptor file, LibraryCache& libraries, uid_t user);

  NativePlace place(std::uint64_t address, CodeTime time,
                    const std::shared_ptr<const JitSources>& jit) const;

 private:
  std::unique_ptr<AddressSpace> space_;  // which most agents never need
  std::size_t count_ = 0;
};

}  // namespace hotframe
