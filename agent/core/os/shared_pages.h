// Zeroed memory that another process can be given to read, and that then outlives this one. Where
// that cannot be had safely, it is ordinary memory. A forked child inherits neither.
#pragma once

#include <cstddef>

#include "agent/core/os/descriptor.h"

namespace hotframe::agent {

class SharedPages {
 public:
  // Throws std::bad_alloc.
  explicit SharedPages(std::size_t bytes);
  ~SharedPages();
  SharedPages(const SharedPages&) = delete;
  SharedPages& operator=(const SharedPages&) = delete;

  void* address() const { return address_; }
  // With it nobody can write the memory or change its size. None if the memory is not shared.
  const Descriptor& descriptor() const { return file_; }

 private:
  const std::size_t bytes_;
  Descriptor file_;
  void* address_;
};

}  // namespace hotframe::agent
