// Gives a vocabulary the program's configuration: its environment, PHP's settings, and the files of
// settings and statements that it reads.
#pragma once

#include "agent/core/calls/vocabulary.h"

namespace hotframe::php {

// All but the files, which are learnt as the program reads them.
void readSettings(std::uint32_t request, agent::Vocabulary& vocabulary);

}  // namespace hotframe::php
