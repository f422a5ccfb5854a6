// The descriptors of one process's rings, held in case it dies. They are never mapped: what is read
// is copied first, so a process that lives on and changes them can only confuse its own data.
#pragma once

#include <functional>
#include <map>

#include "daemon/ingest/accounts/user.h"
#include "daemon/ingest/session/ring_replay.h"
#include "daemon/os/file_descriptor.h"

namespace hotframe {

namespace wire {
class Ring;
}

class Rings {
 public:
  static constexpr std::size_t kMost = 256;

  explicit Rings(User& user) : user_(user) {}
  Rings(const Rings&) = delete;
  ~Rings() { user_.rings -= rings_.size(); }

  // It is not kept if descriptors are short. Throws ProtocolError if the file is not a ring.
  void add(const wire::Ring& message, FileDescriptor file);

  // After the process has hung up: gives all that it had not sent to `replay`, and returns how much
  // it says it had sent. None if it has no ring or lives on. Throws ProtocolError.
  std::optional<ring::Amount> read(RingReplay& replay) const;

 private:
  struct Held {
    FileDescriptor file;
    std::uint32_t connection;
  };

  User& user_;
  std::map<std::uint32_t, Held> rings_;  // by thread
};

}  // namespace hotframe
