// Whose time a stack's leaf is: its own, or that of the line that called it.
#pragma once

#include "daemon/profile/projections/totals.h"

namespace hotframe {

// By stack id: whether the leaf is an internal function or machine code that the program called.
// Its time is then that of the calling line. Not so in a stack that is native from its root.
std::vector<bool> builtInLeaves(const Dictionary& dictionary);

// What a line was inside of. For machine code that is the internal function or marker that ran it,
// if there is one: md5 says more than PHP_MD5Update.
const Function& insideOf(const Dictionary& dictionary, StackId stack);

}  // namespace hotframe
