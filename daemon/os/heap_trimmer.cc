#include "daemon/os/heap_trimmer.h"

#include <malloc.h>
#include <sys/resource.h>

namespace hotframe {
namespace {

constexpr std::chrono::seconds kTrimPeriod{10};
constexpr int kKeptAtHeapEnd = 1 << 20;
constexpr int kMappedFrom = 32 << 20;

}  // namespace

// malloc_trim frees the gaps in every heap, but the end of the main thread's alone. The other ends
// go by a threshold, which glibc raises up to 64 MiB unless it is set.
HeapTrimmer::HeapTrimmer() {
  ::mallopt(M_TRIM_THRESHOLD, kKeptAtHeapEnd);
  // That also stops this one from rising, so it starts where it would end. At 4 MiB a large
  // query, whose tables are then mapped afresh, takes a fifth longer.
  ::mallopt(M_MMAP_THRESHOLD, kMappedFrom);
  // These limits count a thread's heap at its largest, so what it freed would help no other thread.
  for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      ::mallopt(M_ARENA_MAX, 1);
    }
  }
}

void HeapTrimmer::tick() {
  if (const auto now = std::chrono::steady_clock::now(); now - trimmed_ >= kTrimPeriod) {
    trimmed_ = now;
    ::malloc_trim(0);
  }
}

}  // namespace hotframe
