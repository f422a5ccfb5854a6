// Looks for PHP among a command's processes, to explain why no agent connected.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace hotframe {

class PhpWatch {
 public:
  // A process may be gone at any moment, and then it is passed over.
  void lookAtTree(pid_t root);
  void lookAtArguments(const std::vector<std::string>& arguments);

  std::string explainSilence() const;

 private:
  bool sawPhp_ = false;
  bool sawNoIni_ = false;
};

}  // namespace hotframe
