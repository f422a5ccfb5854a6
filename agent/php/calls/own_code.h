// Tells the application's own frames from those of libraries, on the thread that runs them.
#pragma once

#include <array>

#include "agent/php/engine.h"

namespace hotframe::php {

class OwnCode {
 public:
  bool has(const zend_execute_data& frame) noexcept;
  // That frame or the nearest own one beneath it, among so many. Null if there is none.
  const zend_execute_data* from(const zend_execute_data* frame, int mostFrames = 500) noexcept;

 private:
  // A digest of each file's name, whose lowest bit is the answer.
  std::array<std::uint64_t, 1024> files_{};
};

inline bool runsUserCode(const zend_execute_data& frame) noexcept {
  return frame.func != nullptr && ZEND_USER_CODE(frame.func->type);
}

}  // namespace hotframe::php
