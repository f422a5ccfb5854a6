// An export, as JSON carries it.
#pragma once

#include "daemon/query/answer.h"

namespace hotframe {

struct ExportAnswer : Answer {
  std::string text;
};

}  // namespace hotframe
