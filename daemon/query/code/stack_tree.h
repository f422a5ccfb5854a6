// Decides whether the time of a stack's last frame gets its own row, or goes to the line that
// called it.
#pragma once

#include "daemon/profile/projections/totals.h"

namespace hotframe {

// The frame that a stack's time counts for. That is its leaf, unless that is an internal function
// or machine code that the program called. Not so in a stack that is native from its root.
StackId blamedFrame(const Dictionary& dictionary, StackId stack);

// What a line was inside of. For machine code that is the internal function or marker that ran it,
// if there is one: md5 says more than PHP_MD5Update.
const Function& insideOf(const Dictionary& dictionary, StackId stack);

}  // namespace hotframe
