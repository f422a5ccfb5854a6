// Tells the daemon what is mapped at the addresses that samples have. It may be unable to see this
// process or its files, so each mapping comes with a descriptor. Only for the collector.
#pragma once

#include <vector>

#include "agent/core/delivery/daemon_link.h"

namespace hotframe::agent {

class Mappings {
 public:
  // Sends the mapping that holds the address, unless this connection has had it.
  void announce(std::uintptr_t address, DaemonLink& link);
  void startConnection();

 private:
  struct Entry {
    Mapping mapping;
    bool sent = false;
  };

  Entry* find(std::uintptr_t address);
  void reread();

  std::vector<Entry> entries_;  // executable ones, by address
  Instant readAt_{};
};

}  // namespace hotframe::agent
