// Hands on every stack of a selection in pieces of a bounded size, without merging those.
#pragma once

#include <functional>

#include "daemon/store/source.h"

namespace hotframe {

// `take` is called by one thread at a time, and the source waits for it. A piece has only samples,
// without times or opcodes. Returns whether some data could not be read.
bool forEachPiece(const Source& source, const Selector& selector, bool contexts,
                  const std::function<void(const Profile&)>& take,
                  std::size_t pieceSize = 1'000'000);

}  // namespace hotframe
