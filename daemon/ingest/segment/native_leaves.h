// Puts the machine code that a native sample was in on top of its stack. That reads files, so it is
// done for a whole segment on its way to the store, and never on the thread that reads agents.
#pragma once

#include "daemon/profile/profile.h"
#include "daemon/symbols/jit_symbols.h"
#include "daemon/symbols/library.h"

namespace hotframe {

// Where the names of one connection's generated code come from.
struct JitSources {
  ProcessKey process;
  std::vector<JitSymbols::Handle> files;
};

// In a library, in generated code, or with neither, in memory that the agent did not describe.
struct NativePlace {
  LibraryCache::Handle library;
  std::shared_ptr<const JitSources> jit;
  std::uint64_t address = 0;  // for a library, the offset in its file
  CodeTime time;
};

// The places are those of the profile's last samples, in order.
Profile addNativeLeaves(const Profile& profile, std::span<const NativePlace> places,
                        JitSymbols& symbols);

}  // namespace hotframe
