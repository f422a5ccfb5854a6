#include "agent/core/os/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace hotframe::agent {
namespace {

thread_local PageBatch* presentBatch = nullptr;

}  // namespace

void* mapPages(std::size_t bytes, int file) {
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

struct PageBatch::Mapping {
  explicit Mapping(std::size_t bytes) : size(bytes), start(static_cast<char*>(mapPages(bytes))) {}
  ~Mapping() { munmap(start, size); }
  Mapping(const Mapping&) = delete;

  std::size_t size;
  char* const start;
};

PageBatch::PageBatch() noexcept { presentBatch = this; }

PageBatch::~PageBatch() {
  presentBatch = nullptr;
  if (mapping_) {
    munmap(mapping_->start + used_, mapping_->size - used_);
    mapping_->size = used_;
  }
}

std::shared_ptr<void> PageBatch::take(std::size_t bytes) {
  constexpr std::size_t kBatchBytes = std::size_t{4608} << 10;
  const auto page = static_cast<std::size_t>(getpagesize());
  bytes = (bytes + page - 1) / page * page;
  PageBatch* batch = presentBatch;
  if (batch == nullptr || batch->used_ + bytes > kBatchBytes) {
    const auto own = std::make_shared<Mapping>(bytes);
    return {own, own->start};
  }
  if (!batch->mapping_) {
    batch->mapping_ = std::make_shared<Mapping>(kBatchBytes);
  }
  batch->used_ += bytes;
  return {batch->mapping_, batch->mapping_->start + batch->used_ - bytes};
}

}  // namespace hotframe::agent
