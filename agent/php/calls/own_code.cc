#include "agent/php/calls/own_code.h"

#include <span>

#include "proto/package.h"

namespace hotframe::php {

bool OwnCode::has(const zend_execute_data& frame) noexcept {
  zend_string* file = runsUserCode(frame) ? frame.func->op_array.filename : nullptr;
  if (file == nullptr) {
    return false;
  }
  const std::uint64_t digest = zend_string_hash_val(file) * std::uint64_t{0x9e3779b97f4a7c15};
  std::uint64_t& known = files_[(digest >> 32) % files_.size()];
  if ((known | 1) != (digest | 1)) {
    const bool isOwn = ZSTR_LEN(file) > 0 && package::of(view(file)).isOwn;
    known = (digest & ~std::uint64_t{1}) | (isOwn ? 1 : 0);
  }
  return (known & 1) != 0;
}

// Running a function does not touch its file's name, so each of these reads misses the caches. They
// are asked for together, for several frames at a time.
const zend_execute_data* OwnCode::from(const zend_execute_data* frame, int mostFrames) noexcept {
  std::array<const zend_execute_data*, 12> frames;
  while (frame != nullptr && mostFrames > 0) {
    std::size_t count = 0;
    for (; frame != nullptr && mostFrames > 0 && count < frames.size();
         frame = frame->prev_execute_data, --mostFrames) {
      if (runsUserCode(*frame)) {
        __builtin_prefetch(&frame->func->op_array.filename);
        frames[count++] = frame;
      }
    }
    const auto some = std::span(frames).first(count);
    for (const zend_execute_data* each : some) {
      __builtin_prefetch(each->func->op_array.filename);
    }
    for (const zend_execute_data* each : some) {
      if (has(*each)) {
        return each;
      }
    }
  }
  return nullptr;
}

}  // namespace hotframe::php
