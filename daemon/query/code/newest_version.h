// Which version of a function ran last. The lines of two releases do not mix, even where the
// function begins on the same one.
#pragma once

#include "daemon/query/code/chosen_function.h"

namespace hotframe {

struct FunctionVersion {
  std::string release;
  std::uint32_t firstLine = 0;
};

// None if it has no samples.
std::optional<FunctionVersion> newestVersion(const Source& source, const ChosenFunction& chosen);

}  // namespace hotframe
