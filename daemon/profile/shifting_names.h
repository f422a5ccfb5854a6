// Names of functions that change though their code does not.
#pragma once

#include <string>
#include <string_view>

namespace hotframe {

// A closure, or a method of an anonymous class.
bool isNamedByLine(std::string_view name);

// Generated code, such as a compiled template. Its hash may change with the folder or the build.
bool isNamedByHash(const std::string& name);
std::string withoutHashes(std::string name);

inline bool isShiftingName(const std::string& name) {
  return isNamedByLine(name) || isNamedByHash(name);
}

}  // namespace hotframe
