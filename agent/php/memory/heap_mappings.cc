#include "agent/php/memory/heap_mappings.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "agent/php/memory/php_heap.h"

#if PHP_VERSION_ID >= 80200
#include <zend_mmap.h>
#endif

namespace hotframe::php {
namespace {

bool wantsHugePages = false;

void complain(const char* call) {
  std::fprintf(stderr, "\n%s() failed: [%d] %s\n", call, errno, std::strerror(errno));
}

char* mapAnywhere(std::size_t size) {
  const auto map = [&](int flags) {
    return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  };
  void* memory = wantsHugePages && size == kChunkSize ? map(MAP_HUGETLB) : MAP_FAILED;
  memory = memory != MAP_FAILED ? memory : map(0);
  if (memory == MAP_FAILED) {
    complain("mmap");
    return nullptr;
  }
#if PHP_VERSION_ID >= 80200
  zend_mmap_set_name(memory, size, "zend_alloc");
#endif
  return static_cast<char*>(memory);
}

}  // namespace

void readHugePageSetting() noexcept {
  const char* setting = std::getenv("USE_ZEND_ALLOC_HUGE_PAGES");
  wantsHugePages = setting != nullptr && std::strtol(setting, nullptr, 10) != 0;
}

void* mapAsPhpDoes(std::size_t size, std::size_t alignment) noexcept {
  char* memory = mapAnywhere(size);
  if (addressOf(memory) % alignment != 0) {
    unmapAsPhpDoes(memory, size);
    const std::size_t spare = alignment - static_cast<std::size_t>(getpagesize());
    char* const start = mapAnywhere(size + spare);
    if (start == nullptr) {
      return nullptr;
    }
    const std::size_t before = -addressOf(start) % alignment;
    memory = start + before;
    unmapAsPhpDoes(start, before);
    unmapAsPhpDoes(memory + size, spare - before);
  }
  if (memory != nullptr && wantsHugePages) {
    madvise(memory, size, MADV_HUGEPAGE);
  }
  return memory;
}

void unmapAsPhpDoes(void* memory, std::size_t size) noexcept {
  if (size > 0 && munmap(memory, size) != 0) {
    complain("munmap");
  }
}

bool resizeAsPhpDoes(void* memory, std::size_t before, std::size_t after) noexcept {
  if (after > before) {
    return mremap(memory, before, after, 0) != MAP_FAILED;
  }
  unmapAsPhpDoes(static_cast<char*>(memory) + after, before - after);
  return true;
}

}  // namespace hotframe::php
