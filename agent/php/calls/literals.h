// The strings in the source of the code that is running: in the functions on the stack, the
// constants that they name, and their classes. No value that was made at run time is among them.
#pragma once

#include "agent/core/calls/path_words.h"

namespace hotframe::php {

// From the innermost frame, and up to a few thousand. They last until PHP runs on.
void gatherLiterals(agent::PathWords::Literals& literals);

}  // namespace hotframe::php
