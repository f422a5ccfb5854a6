// What an exported page says about itself, and which questions it has the answers to.
#pragma once

#include "daemon/query/answer.h"

namespace hotframe {

struct FileQuestion {
  std::string endpoint;
  std::vector<std::string> parameters;  // each as NAME=VALUE
  std::uint32_t answer = 0;             // its position among the answers
};

struct FileIndex : Answer {
  std::string source;  // the name of a file, or empty for a daemon
  double made = 0;
  std::optional<double> since;
  std::optional<double> until;
  // The rest of the selector, as NAME=VALUE. It applies to every answer, so no question repeats it.
  std::vector<std::string> selector;
  std::string onlyService;  // if there is but one, no question names it
  std::string request;      // the key of the request, if the file has nothing else
  bool hasSourceText = false;
  // The limits that have kept answers out: "size", "time", both or none.
  std::vector<std::string> limitsReached;
  std::vector<FileQuestion> questions;
};

}  // namespace hotframe
