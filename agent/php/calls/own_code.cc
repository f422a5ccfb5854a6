#include "agent/php/calls/own_code.h"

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

const zend_execute_data* OwnCode::from(const zend_execute_data* frame, int mostFrames) noexcept {
  for (; frame != nullptr && mostFrames > 0; frame = frame->prev_execute_data, --mostFrames) {
    if (has(*frame)) {
      return frame;
    }
  }
  return nullptr;
}

}  // namespace hotframe::php
