// The functions of stored names, left where they lie in the decompressed bytes. Making strings of
// them all would take most of the time of a question about many hours.
#pragma once

#include <deque>

#include "daemon/profile/dictionary.h"

namespace hotframe {

class PackedFunctions {
 public:
  // Takes what `encodeCodeNames` gave. Its opcodes go into the dictionary. Throws DamagedError.
  void add(std::string_view blob, Dictionary& names);

  std::uint32_t size() const { return static_cast<std::uint32_t>(entries_.size()); }
  FunctionIdentity identityOf(FunctionId id) const {
    return {entries_[indexOf(id)].name, entries_[indexOf(id)].file, 0};
  }
  // It keeps the memory of the strings.
  void read(FunctionId id, Function& function) const;

 private:
  struct Entry {
    std::string_view name;
    std::string_view file;
    std::string_view className;
    std::uint32_t firstLine = 0;
    FunctionKind kind{};
  };

  void addFunctions(std::string_view message);

  std::deque<std::string> pieces_;
  std::vector<Entry> entries_{1};
};

}  // namespace hotframe
