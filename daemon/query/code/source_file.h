// Joins source text to an answer. Only programs that run as the asking user call this: the daemon
// never reads a file because a sample named it.
#pragma once

#include "daemon/profile/units.h"
#include "daemon/query/code/answers.h"

namespace hotframe {

// Fills in the rows' source, and adds rows for the lines around them. Where it cannot, `sourceNote`
// says why. The path in the answer is untrusted. With a root, only a file inside that folder is
// read, symlinks resolved. Without one, the path is taken as it is, and only a file that looks like
// source code is read. Throws UsageError if the root is not a folder. `sourceNote` also warns of a
// file that is newer than `recorded`.
void addSource(LinesAnswer& answer, const std::optional<std::string>& sourceRoot,
               Second recorded = Second::max());

}  // namespace hotframe
