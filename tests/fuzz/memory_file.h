// A file in memory, for the parsers that take a descriptor or a path, and what a writer has
// written.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "daemon/os/file_descriptor.h"
#include "tests/fuzz/target.h"

namespace hotframe::fuzz {

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = {}) { append(bytes); }

  // Leaves the descriptor's position at the start.
  void append(std::string_view bytes) {
    insist(::pwrite(file_.get(), bytes.data(), bytes.size(), size_) == std::ssize(bytes),
           "a file in memory can be written");
    size_ += std::ssize(bytes);
  }
  FileDescriptor copy() const { return FileDescriptor(::dup(file_.get())); }
  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  FileDescriptor file_{::memfd_create("fuzz", MFD_CLOEXEC)};
  off_t size_ = 0;
};

inline std::string contentOf(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace hotframe::fuzz
