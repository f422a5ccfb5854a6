// The descriptors that came on one connection, until the messages that they belong to are read.
#pragma once

#include <vector>

#include "daemon/ingest/session/protocol_error.h"
#include "daemon/os/file_descriptor.h"

namespace hotframe {

class PassedFiles {
 public:
  static constexpr std::size_t kMaxWaiting = 4;

  void add(FileDescriptor file) {
    if (waiting_.size() == kMaxWaiting) {
      throw ProtocolError("it sent too many descriptors", &Counters::overLimit);
    }
    waiting_.push_back(std::move(file));
  }

  // None if the sender left it out, or the daemon had no descriptor to spare.
  FileDescriptor take() {
    if (waiting_.empty()) {
      return FileDescriptor();
    }
    FileDescriptor file = std::move(waiting_.front());
    waiting_.erase(waiting_.begin());
    return file;
  }

  bool empty() const { return waiting_.empty(); }

 private:
  std::vector<FileDescriptor> waiting_;
};

}  // namespace hotframe
