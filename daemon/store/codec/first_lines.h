// The functions' first lines. For many frames they are copied together, to stay in the cache.
#pragma once

#include "daemon/profile/dictionary.h"

namespace hotframe {

class FirstLines {
 public:
  FirstLines(const Dictionary& names, std::size_t frames) : functions_(names.functions.all()) {
    copies_.resize(frames > functions_.size() ? functions_.size() : 0);
    for (std::size_t i = 0; i < copies_.size(); ++i) {
      copies_[i] = functions_[i].firstLine;
    }
  }

  std::uint32_t operator[](FunctionId id) const {
    return copies_.empty() ? functions_[indexOf(id)].firstLine : copies_[indexOf(id)];
  }

 private:
  const std::vector<Function>& functions_;
  std::vector<std::uint32_t> copies_;
};

}  // namespace hotframe
