// Whose code a function is, by the rule in proto/package.h.
#pragma once

#include "daemon/profile/dictionary.h"

namespace hotframe {

// Empty for what is not the program's code.
std::string_view packageOf(const Function& function);
// "plugin", "library" and so on.
std::string_view packageKindOf(const Function& function);
// The application's code, with its plugins and themes.
bool isOwnCode(const Function& function);
// A framework's function to which a first script hands the request.
bool isKernel(const Function& function);

// What --own does with a function's frames. A stack's root always stays.
enum class OwnRole : std::uint8_t {
  kFolded,
  kOwn,
  kKernel,  // stays under the root, and has the time that no own frame causes
  kHook,    // stays if an own frame is beneath it, and has no time of its own
};
OwnRole ownRoleOf(const Function& function);

// How much of a stack stays, down to one of its frames.
struct OwnDepth {
  std::uint32_t frames = 0;  // with the hooks that may yet get an own frame
  std::uint32_t shown = 0;   // for a sample that ends there

  // For the next frame, where the root's depth is 0.
  OwnDepth beneath(std::uint32_t depth, OwnRole role) const {
    if (depth == 0 || role == OwnRole::kOwn || (depth == 1 && role == OwnRole::kKernel)) {
      return {frames + 1, frames + 1};
    }
    return {frames + (role == OwnRole::kHook ? 1 : 0), shown};
  }
};

}  // namespace hotframe
