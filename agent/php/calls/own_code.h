// Tells the application's own frames from those of libraries, on the thread that runs them.
#pragma once

#include <array>

#include "agent/php/engine.h"

namespace hotframe::php {

class OwnCode {
 public:
  bool has(const zend_execute_data& frame) noexcept;
  // That frame or the nearest own one beneath it, among so many. Null if there is none, or only a
  // first script that has handed the request to a framework.
  const zend_execute_data* from(const zend_execute_data* frame, int mostFrames = 500) noexcept;

 private:
  static constexpr std::uint64_t kOwn = 1;
  static constexpr std::uint64_t kKernel = 2;
  static constexpr std::uint64_t kMarks = kOwn | kKernel;

  static std::uint64_t marksOfPath(std::string_view path) noexcept;
  std::uint64_t marksOf(const zend_execute_data& frame) noexcept;
  // Of a frame that is making a call.
  std::uint64_t marksOfCaller(const zend_execute_data& frame) noexcept;
  [[gnu::noinline]] std::uint64_t learnCaller(const zend_execute_data& frame) noexcept;
  std::uint64_t& slotOf(const zend_op* position) noexcept {
    return positions_[addressOf(position) / sizeof(zend_op) % positions_.size()];
  }

  // A digest of each file's name, whose lowest bits are its marks. They are in pairs, so that two
  // files of one stack do not put each other out at every call.
  std::array<std::array<std::uint64_t, 2>, 512> files_{};
  // Running a function does not touch its file's name, so reading that misses the caches. These are
  // the positions of calls in opcache's memory, with their marks in the same way.
  std::array<std::uint64_t, 1024> positions_{};
  std::uintptr_t opcacheRestarts_ = 0;
};

inline bool runsUserCode(const zend_execute_data& frame) noexcept {
  return frame.func != nullptr && ZEND_USER_CODE(frame.func->type);
}

// The class that a method was called on, which may be a subclass of its own.
inline zend_class_entry* calledClassOf(const zend_execute_data& frame) noexcept {
  if (frame.func->common.scope == nullptr) {
    return nullptr;
  }
  return Z_TYPE(frame.This) == IS_OBJECT ? Z_OBJCE(frame.This) : Z_CE(frame.This);
}

}  // namespace hotframe::php
