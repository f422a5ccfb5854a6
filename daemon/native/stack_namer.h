// Turns chains of addresses into the stacks of one dictionary. It remembers libraries by address,
// so the programs that it is given must outlive its last call. One thread.
#pragma once

#include "daemon/native/program.h"
#include "daemon/profile/hash_tables.h"
#include "daemon/profile/interner.h"

namespace hotframe {

class JitSymbols;

class StackNamer {
 public:
  struct Named {
    StackId stack{};
    bool leafIsUnresolved = false;
    // Whether the program's files could still change a name.
    bool mayImprove = false;
  };

  // `sent` has the names that arrived on the agent socket.
  StackNamer(Interner& interner, JitSymbols& sent, Problems& problems)
      : interner_(interner), sent_(sent), problems_(problems) {}

  Named name(const Program& program, const Tick& tick, const Chain& chain);

 private:
  struct Generated {
    FunctionId function;
    JitTier tier;
  };
  struct Evidence {
    bool unnamed = false;
    bool fromFiles = false;
    bool fromSocket = false;
  };

  FunctionId inLibrary(Library& library, std::uint64_t offset);
  Frame inGeneratedCode(const Program& program, std::uint64_t address, CodeTime time,
                        Evidence& evidence);
  Frame in(const Code& code, std::uint64_t address);
  FunctionId marker(const char* name);

  Interner& interner_;
  JitSymbols& sent_;
  Problems& problems_;
  const FunctionId unresolved_ = marker("[unresolved]");
  const FunctionId kernel_ = marker("[kernel]");
  HashMap<std::pair<const Library*, std::uint64_t>, FunctionId> byOffset_;
  HashMap<std::pair<const Library*, std::uint64_t>, FunctionId> byStart_;
  HashMap<std::string, Generated> byName_;
  std::string key_;
  std::vector<Frame> frames_;  // leaf first
};

}  // namespace hotframe
