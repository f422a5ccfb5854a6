#pragma once

#include "daemon/options/command.h"

namespace hotframe {

Command webCommand();

}  // namespace hotframe
