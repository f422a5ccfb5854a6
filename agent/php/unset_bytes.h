// For bytes that PHP may never have set, where any value will do: the padding that it copies into
// its heap, and the position in a built-in function's frame. Valgrind's memcheck is told not to
// mind them, and so can go on checking all else.
#pragma once

#ifdef HOTFRAME_HAS_MEMCHECK
#include <valgrind/memcheck.h>
#endif

namespace hotframe::php {

#ifdef HOTFRAME_HAS_MEMCHECK
inline const bool isUnderValgrind = [] { return RUNNING_ON_VALGRIND != 0; }();
#endif

template <typename T>
[[gnu::always_inline]] inline T mayBeUnset(T value) noexcept {
#ifdef HOTFRAME_HAS_MEMCHECK
  if (isUnderValgrind) [[unlikely]] {
    struct {
      T value;
    } copy{value};
    VALGRIND_MAKE_MEM_DEFINED(&copy, sizeof copy);
    return copy.value;
  }
#endif
  return value;
}

}  // namespace hotframe::php
