// The two ways into PHP's allocator, for the calling thread. Neither changes what it does.
//
// The storage sees the heap take memory from the system and give it back, and costs nothing
// otherwise. The handlers see every allocation and every free, which is slower.
//
// PHP stops gathering free pages while a heap has handlers. So they are taken off inside each
// allocation, for gc_mem_caches(), FFI::free(), dl() and phpinfo(), and before a request ends. That
// keeps memory_get_usage() and the memory limit the same to the byte.
#pragma once

#include "agent/php/memory/php_heap.h"

namespace hotframe::php {

class HeapWatch;

// The bytes before the next allocation that the watch wants to hear of.
std::int64_t& bytesBeforeSample() noexcept;
// Since the last call. Most of them, such as an append to a string, add no bytes and get no
// samples.
std::uint64_t takeCountOfResizes() noexcept;

// Sets the storage. The watch hears of a freed block only if that has one of the `slots`.
void hookHeap(HeapHead& head, HeapWatch& watch, const std::uint16_t* slots) noexcept;
// Removes the handlers too. With handlers, PHP would free nothing at the end of a request.
void unhookHeap() noexcept;
// If not, the watch has not heard of all that was unmapped.
bool storageIsOurs() noexcept;

// False if another extension has some.
bool addHandlers() noexcept;
void removeHandlers() noexcept;
// A fatal error inside an allocation leaves them off.
bool handlersAreOn() noexcept;
// The nanoseconds that they add to a free of nothing, or 0 if they are off.
double timeWayThroughHandlers() noexcept;

// In a signal handler, for a thread that is not interrupted and is in SafeCode. The heap's next
// allocation or free begins with a tick.
void tickAtNextAllocation() noexcept;

// Once all extensions have started. Wraps the built-in functions that would notice the handlers.
void hideHandlers() noexcept;

}  // namespace hotframe::php
