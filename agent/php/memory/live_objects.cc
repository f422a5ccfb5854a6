#include "agent/php/memory/live_objects.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <unordered_map>
#include <vector>

#include "proto/cut_text.h"

namespace hotframe::php {
namespace {

// Well inside the second for which the daemon waits.
constexpr agent::Nanos kLongestCount = std::chrono::milliseconds(300);
constexpr std::uint32_t kHandlesInARun = 512;

class OwnMemory {
 public:
  static bool lock() { return true; }
  static bool read(void* to, std::uintptr_t from, std::size_t size) {
    std::memcpy(to, reinterpret_cast<const void*>(from), size);
    return true;
  }
  static bool readNearby(void* to, std::uintptr_t from, std::size_t size) {
    return read(to, from, size);
  }
};

class ForeignMemory {
 public:
  ForeignMemory(agent::GuardedReader reader, agent::NoteBook& notes)
      : reader_(reader), notes_(notes) {}

  // For one run of handles, so that the thread's ticks are not held up.
  std::unique_lock<agent::NoteBook> lock() {
    std::ranges::for_each(pages_, [](Page& page) { page.start = 0; });
    return notes_.lockPatiently();
  }
  bool read(void* to, std::uintptr_t from, std::size_t size) const {
    return reader_.read(to, from, size);
  }
  // Objects that were made together lie together, so one system call serves many.
  bool readNearby(void* to, std::uintptr_t from, std::size_t size) {
    const std::size_t offset = from % kPageBytes;
    if (offset + size > kPageBytes || from < kPageBytes) {
      return read(to, from, size);
    }
    Page& page = pages_[from / kPageBytes % pages_.size()];
    if (page.start != from - offset) {
      page.start = read(page.bytes.data(), from - offset, kPageBytes) ? from - offset : 0;
    }
    std::memcpy(to, &page.bytes[offset], size);
    return page.start != 0;
  }

 private:
  static constexpr std::size_t kPageBytes = 4096;
  struct Page {
    std::uintptr_t start;
    std::array<char, kPageBytes> bytes;
  };

  agent::GuardedReader reader_;
  agent::NoteBook& notes_;
  std::vector<Page> pages_ = std::vector<Page>(16);
};

using CountsByType = std::unordered_map<std::uintptr_t, std::uint64_t>;

// False if the table cannot be read just now.
bool countRun(auto& memory, const zend_objects_store& store, std::uint32_t first,
              std::uint32_t count, CountsByType& counts) {
  const auto alone = memory.lock();
  std::array<std::uintptr_t, kHandlesInARun> buckets;
  if (!alone || !memory.read(buckets.data(),
                             addressOf(loadRacy(store.object_buckets)) + first * sizeof(void*),
                             count * sizeof(void*))) {
    return false;
  }
  // There is no handle 0.
  for (std::uint32_t index = first == 0 ? 1 : 0; index < count; ++index) {
    zend_object object;
    if (IS_OBJ_VALID(buckets[index]) &&
        memory.readNearby(&object, buckets[index], offsetof(zend_object, handlers)) &&
        GC_TYPE(&object) == IS_OBJECT && object.handle == first + index) {
      ++counts[addressOf(object.ce)];
    }
  }
  return true;
}

// Its name, and the size of one object without what its properties point to.
agent::ClassCount describeClass(auto& memory, std::uintptr_t address) {
  const auto alone = memory.lock();
  zend_class_entry type;
  zend_string head;
  std::array<char, wire::kMaxValueBytes + 1> name{};
  if (!alone || !memory.read(&type, address, sizeof type) ||
      (type.type != ZEND_USER_CLASS && type.type != ZEND_INTERNAL_CLASS) ||
      !memory.read(&head, addressOf(type.name), _ZSTR_HEADER_SIZE) || GC_TYPE(&head) != IS_STRING ||
      !memory.read(name.data(), addressOf(type.name) + _ZSTR_HEADER_SIZE,
                   std::min(head.len, name.size()))) {
    return {"[unresolved]", 1, sizeof(zend_object)};
  }
  // An anonymous class has its place after a NUL.
  const std::string_view text(name.data(), strnlen(name.data(), name.size()));
  return {std::string(cutText(text, wire::kMaxValueBytes)), 1,
          sizeof(zend_object) + zend_object_properties_size(&type)};
}

agent::ObjectCensus takeCensus(auto& memory, const zend_objects_store& store,
                               std::size_t mostClasses) {
  const agent::Instant deadline = agent::Clock::now() + kLongestCount;
  const std::uint32_t handles = loadRacy(store.top);
  const std::uint32_t runs = std::bit_ceil(handles / kHandlesInARun + 1);
  // An odd stride visits each run once, and spreads those before any deadline evenly.
  const auto stride = static_cast<std::uint32_t>(runs * 0.618) | 1;
  CountsByType counts;
  std::uint64_t seen = 0;
  for (std::uint32_t turn = 0; turn < runs && (seen == 0 || agent::Clock::now() < deadline);
       ++turn) {
    const std::uint32_t first = turn * stride % runs * kHandlesInARun;
    const std::uint32_t count = std::min(kHandlesInARun, handles - std::min(handles, first));
    // The thread's own reading of a tick can have the lock for a moment.
    if (count > 0 && (countRun(memory, store, first, count, counts) ||
                      countRun(memory, store, first, count, counts))) {
      seen += count;
    }
  }

  std::map<std::string, agent::ClassCount> byName;
  for (const auto& [address, count] : counts) {
    const agent::ClassCount one = describeClass(memory, address);
    agent::ClassCount& all =
        byName.try_emplace(one.name, agent::ClassCount{one.name}).first->second;
    all.count += count * handles / seen;
    all.bytes += count * handles / seen * one.bytes;
  }
  agent::ObjectCensus census{.isEstimate = seen < handles};
  for (auto& [name, all] : byName) {
    census.classes.push_back(std::move(all));
  }
  std::ranges::stable_sort(census.classes, std::greater(), &agent::ClassCount::count);
  if (census.classes.size() > mostClasses) {
    agent::ClassCount others{"[other]"};
    for (; census.classes.size() >= mostClasses; census.classes.pop_back()) {
      others.count += census.classes.back().count;
      others.bytes += census.classes.back().bytes;
    }
    census.classes.push_back(std::move(others));
  }
  return census;
}

}  // namespace

agent::ObjectCensus countOwnObjects(std::size_t mostClasses) {
  OwnMemory memory;
  return takeCensus(memory, EG(objects_store), mostClasses);
}

agent::ObjectCensus countObjectsOf(const zend_objects_store& store, agent::GuardedReader reader,
                                   agent::NoteBook& notes, std::size_t mostClasses) {
  ForeignMemory memory(reader, notes);
  return takeCensus(memory, store, mostClasses);
}

}  // namespace hotframe::php
