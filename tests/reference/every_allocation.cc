// An exact count for tests: handlers on PHP's heap that add up every allocation by its stack. It
// also stands in for any other extension that has handlers, or a storage. It shares no code with
// the agent.
//
//   allocations_start()              sets the handlers
//   allocations_stop(string $file)   writes a line per stack: bytes, blocks, and names, leaf first
//
// ALLOCATIONS_STORAGE=1 gives the heap a storage as PHP starts.

#include <cstdlib>
#include <fstream>
#include <map>
#include <string>

#include "stack_line.h"

namespace {

using namespace reference;

struct Sum {
  std::size_t bytes = 0;
  std::size_t blocks = 0;
};
std::map<std::string, Sum, std::less<>> sums;
bool counting = false;

void setHandlers();

// Adds what the block has beyond `old`. A huge one that has moved is new as a whole.
void* counted(void* old, std::size_t size) {
  zend_mm_heap* heap = zend_mm_get_heap();
  zend_mm_set_custom_handlers(heap, nullptr, nullptr, nullptr);
  std::size_t before = old != nullptr ? zend_mm_block_size(heap, old) : 0;
  void* block = zend_mm_realloc(heap, old, size);
  const std::size_t after = block != nullptr ? zend_mm_block_size(heap, block) : 0;
  setHandlers();
  before = block != old && std::max(before, after) > ZEND_MM_CHUNK_SIZE ? 0 : before;
  if (after > before) {
    addLiveStack();
    const std::string_view stack = line.take();
    auto known = sums.find(stack);
    known = known != sums.end() ? known : sums.emplace(stack, Sum{}).first;
    known->second.bytes += after - before;
    ++known->second.blocks;
  }
  return block;
}

void setHandlers() {
  zend_mm_set_custom_handlers(
      zend_mm_get_heap(), [](std::size_t size) { return counted(nullptr, size); },
      [](void* block) { zend_mm_free(zend_mm_get_heap(), block); }, counted);
}

zend_result stopCounting(int /*type*/, int /*moduleNumber*/) {
  if (std::exchange(counting, false)) {
    zend_mm_set_custom_handlers(zend_mm_get_heap(), nullptr, nullptr, nullptr);
    stopMarkingEngineWork();
  }
  return SUCCESS;
}

void ZEND_FASTCALL zif_allocations_start(zend_execute_data* /*call*/, zval* /*result*/) {
  if (!is_zend_mm()) {
    zend_throw_error(nullptr, "the heap has handlers already");
    return;
  }
  counting = true;
  markEngineWork();
  setHandlers();
}

void ZEND_FASTCALL zif_allocations_stop(zend_execute_data* execute_data, zval* /*result*/) {
  stopCounting(0, 0);
  zend_string* path = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "P", &path) == SUCCESS) {
    std::ofstream file(ZSTR_VAL(path));
    for (const auto& [stack, sum] : sums) {
      file << sum.bytes << ' ' << sum.blocks << ' ' << stack;
    }
  }
}

// It gives nothing back, which a short test can afford.
zend_mm_storage storage{
    {[](zend_mm_storage* /*storage*/, std::size_t size, std::size_t alignment) {
       void* memory = nullptr;
       return posix_memalign(&memory, alignment, size) == 0 ? memory : nullptr;
     },
     [](zend_mm_storage* /*storage*/, void* /*memory*/, std::size_t /*size*/) {}, nullptr, nullptr},
    nullptr};

zend_result startModule(int /*type*/, int /*moduleNumber*/) {
  if (std::getenv("ALLOCATIONS_STORAGE") != nullptr) {
    reinterpret_cast<zend_mm_storage**>(zend_mm_get_heap())[1] = &storage;
  }
  return SUCCESS;
}

// clang-format off
ZEND_BEGIN_ARG_INFO_EX(kFile, 0, 0, 1)
  ZEND_ARG_INFO(0, file)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_INFO_EX(kNoArguments, 0, 0, 0)
ZEND_END_ARG_INFO()

const zend_function_entry kFunctions[] = {
  ZEND_FE(allocations_start, kNoArguments)
  ZEND_FE(allocations_stop, kFile)
  ZEND_FE_END
};

zend_module_entry entry = {
  STANDARD_MODULE_HEADER, "every_allocation", kFunctions, startModule, nullptr, nullptr,
  stopCounting, nullptr, HOTFRAME_VERSION, STANDARD_MODULE_PROPERTIES
};
// clang-format on

}  // namespace

extern "C" zend_module_entry* get_module() { return &entry; }
