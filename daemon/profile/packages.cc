#include "daemon/profile/packages.h"

#include "proto/package.h"

namespace hotframe {

std::string_view packageOf(const Function& function) {
  if (!isProgram(function.kind)) {
    return {};
  }
  const auto name = package::of(function.file).name;
  return name.empty() ? "application" : name;
}

std::string_view packageKindOf(const Function& function) {
  constexpr std::array kNames{"application", "plugin", "theme", "module", "library", "core"};
  return kNames.at(indexOf(package::of(function.file).kind));
}

bool isOwnCode(const Function& function) {
  return isProgram(function.kind) && package::of(function.file).isOwn;
}

bool isKernel(const Function& function) {
  return isProgram(function.kind) && package::isKernel(function.file);
}

OwnRole ownRoleOf(const Function& function) {
  if (function.kind == FunctionKind::kMarker && function.name.starts_with("[hook] ")) {
    return OwnRole::kHook;
  }
  return isOwnCode(function)  ? OwnRole::kOwn
         : isKernel(function) ? OwnRole::kKernel
                              : OwnRole::kFolded;
}

}  // namespace hotframe
