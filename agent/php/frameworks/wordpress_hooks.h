// Names the WordPress hook that a noted frame was running. The name in the call may be freed by
// now, so it takes the key under which `$wp_filter` holds the hook's object. It trusts no pointer.
#pragma once

#include <array>
#include <string_view>

#include "agent/php/engine_memory.h"

namespace hotframe::php {

class HookNamer {
 public:
  // `table` is the reference in `$wp_filter`. Empty if the hook is no longer there. The text lasts
  // until the next call.
  std::string_view name(EngineMemory& memory, std::uintptr_t table, std::uintptr_t hook) noexcept;

 private:
  static constexpr std::size_t kMaxNameBytes = 128;

  // The address of its bucket, or 0.
  std::uintptr_t find(EngineMemory& memory, const zend_array& hooks, std::uintptr_t hook) noexcept;
  std::string_view shapeOf(std::string_view name) noexcept;
  std::string_view withPrefix(std::string_view name) noexcept;

  // By the object's address. A request's hooks are mostly where those of the last one were.
  std::array<std::uint16_t, 128> lastPlaces_{};
  // Of the names that were put together at run time. Any more share one.
  std::array<std::size_t, 256> digests_{};
  std::size_t digestCount_ = 0;
  std::array<char, kMaxNameBytes + 16> text_{};
};

}  // namespace hotframe::php
