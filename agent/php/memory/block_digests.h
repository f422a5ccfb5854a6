// Digests by which a block of PHP's heap is known again, after a time in which it may have been
// freed unseen. They read nothing outside the block, never leave the process, and are never 0.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hotframe::php {

// Of up to 128 of its bytes, none of which PHP overwrites as it frees the block. So the digest of
// a block that has just been handed out is that of the one which was there before.
std::uint32_t contentOf(std::uintptr_t block, std::size_t size) noexcept;

// Of what stays while the program changes the block, such as an object's class and number, an
// array's first key or a string's start. It changes when the block is freed.
std::uint32_t shapeOf(std::uintptr_t block, std::size_t size) noexcept;

}  // namespace hotframe::php
