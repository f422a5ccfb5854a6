// PHP's dealings with the system for its heap, which a storage has to take over. PHP goes on with
// the same mappings when the storage is removed, so they have to be just like its own.
#pragma once

#include <cstddef>

namespace hotframe::php {

// When PHP starts, as PHP reads it then.
void readHugePageSetting() noexcept;

// Null if the system refuses.
void* mapAsPhpDoes(std::size_t size, std::size_t alignment) noexcept;
void unmapAsPhpDoes(void* memory, std::size_t size) noexcept;
// In place, or not at all.
bool resizeAsPhpDoes(void* memory, std::size_t before, std::size_t after) noexcept;

}  // namespace hotframe::php
