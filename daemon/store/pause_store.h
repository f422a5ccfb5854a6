// The pauses of sampling, which outlive the daemon.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/profile/units.h"

namespace hotframe {

struct Pause {
  std::optional<std::string> service;  // none: every service
  Time since;
  std::optional<Time> until;

  bool operator==(const Pause&) const = default;
};

// Any thread may call it.
class PauseStore {
 public:
  virtual ~PauseStore() = default;

  virtual std::vector<Pause> pauses() const = 0;
  virtual void savePauses(const std::vector<Pause>& pauses) = 0;
};

}  // namespace hotframe
