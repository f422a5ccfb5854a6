// A zeroed array in pages of its own. Only those in use take memory, the application's allocator
// never sees them, and a forked child does not inherit them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace hotframe::agent {

// Of a file, or anonymous for -1. Throws std::bad_alloc.
void* mapPages(std::size_t bytes, int file = -1);

// While it lasts, the Pages that this thread makes share one mapping, which goes with the last of
// them. For a short process, mapping each apart would be a third of all that the agent costs.
class PageBatch {
 public:
  PageBatch() noexcept;
  ~PageBatch();
  PageBatch(const PageBatch&) = delete;

  // With or without a batch. Throws std::bad_alloc.
  static std::shared_ptr<void> take(std::size_t bytes);

 private:
  struct Mapping;
  std::shared_ptr<Mapping> mapping_;
  std::size_t used_ = 0;
};

template <typename T, std::size_t Count>
class Pages {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Pages() = default;
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  T& operator[](std::size_t index) const { return all()[index]; }
  std::span<T, Count> all() const {
    return std::span<T, Count>(static_cast<T*>(items_.get()), Count);
  }

 private:
  const std::shared_ptr<void> items_ = PageBatch::take(sizeof(T) * Count);
};

}  // namespace hotframe::agent
