// A new file in a folder that other users may write to. It only ever holds whole records.
#pragma once

#include <sys/types.h>

#include <string>

#include "agent/core/os/descriptor.h"

namespace hotframe::jit {

class RecordFile {
 public:
  // Replaces a plain file of this user's, which an earlier process with our PID may have left.
  explicit RecordFile(const std::string& path);

  int descriptor() const { return file_.get(); }
  // Whole records go here.
  std::string& unwritten() { return unwritten_; }
  // A failure takes back what this call wrote.
  void write();

 private:
  agent::Descriptor file_;
  std::string unwritten_;
  off_t size_ = 0;
};

}  // namespace hotframe::jit
