// A zeroed array in a mapping of its own. Only the pages in use take memory, the application's
// allocator never sees it, and a forked child does not inherit it.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <span>
#include <type_traits>

namespace hotframe::agent {

// Of a file, or anonymous for -1. Throws std::bad_alloc.
inline void* mapPages(std::size_t bytes, int file = -1) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) {
    throw std::bad_alloc();
  }
  madvise(memory, bytes, MADV_DONTFORK);
  // Neighbouring mappings could otherwise merge into one that qualifies for a huge page.
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

template <typename T, std::size_t Count>
class Pages {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Pages() : items_(static_cast<T*>(mapPages(kBytes))) {}
  ~Pages() { munmap(items_, kBytes); }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  T& operator[](std::size_t index) const { return items_[index]; }
  std::span<T, Count> all() const { return std::span<T, Count>(items_, Count); }

 private:
  static constexpr std::size_t kBytes = sizeof(T) * Count;
  T* items_;
};

}  // namespace hotframe::agent
