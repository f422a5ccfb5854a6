// Puts errno back as it goes. The application may be between a failed call and its look at errno.
#pragma once

#include <cerrno>

namespace hotframe::agent {

class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() { errno = number_; }

 private:
  const int number_ = errno;
};

}  // namespace hotframe::agent
