#include "agent/php/memory/safe_code.h"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <span>

#include "agent/php/engine.h"

namespace hotframe::php {

SafeCode::SafeCode(const OpcacheMemory& opcache) noexcept
    : ranges_{interpreterLoop(), Range{opcache.jitCode, opcache.jitSize},
              opcache.jitSize > 0 ? jitHelpers() : Range{}} {}

bool SafeCode::has(std::uintptr_t address) const noexcept {
  return std::ranges::any_of(ranges_, [&](Range range) { return range.holds(address, 1); });
}

// As far as the unwind tables tell, to within 256 bytes.
SafeCode::Range SafeCode::interpreterLoop() noexcept {
  const auto start = reinterpret_cast<std::uintptr_t>(&execute_ex);
  std::size_t size = 0;
  for (std::size_t step = 1 << 19; step >= 256; step /= 2) {
    void* function = _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(start + size + step));
    size += reinterpret_cast<std::uintptr_t>(function) == start ? step : 0;
  }
  return {start, size};
}

// The code of opcache's library. None if opcache is built into PHP.
SafeCode::Range SafeCode::jitHelpers() noexcept {
  Range found;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* result) {
        const zend_module_entry* opcache = loadedModule("zend opcache");
        for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
          const Range range{library->dlpi_addr + segment.p_vaddr, segment.p_memsz};
          if (segment.p_type == PT_LOAD &&
              range.holds(reinterpret_cast<std::uintptr_t>(opcache->module_startup_func), 1) &&
              !range.holds(reinterpret_cast<std::uintptr_t>(&execute_ex), 1)) {
            *static_cast<Range*>(result) = range;
          }
        }
        return 0;
      },
      &found);
  return found;
}

}  // namespace hotframe::php
