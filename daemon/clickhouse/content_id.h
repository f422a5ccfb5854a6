// The ids of functions, stacks and contexts in ClickHouse: 128-bit hashes of what they are, so that
// every daemon gives the same thing the same id without asking. How they are made is stored.
#pragma once

#include <array>

#include "daemon/profile/dictionary.h"

namespace hotframe::clickhouse {

// All zeros is "none".
using ContentId = std::array<unsigned char, 16>;

ContentId idOf(const Function& function);
ContentId idOf(const Context& context);
// Of the stack that is this frame on top of its caller's.
ContentId idOf(const Frame& frame, const ContentId& caller, const ContentId& function);

// The shard for a key. With one more shard, a key stays where it is or moves to the new one.
std::size_t shardOf(std::string_view key, std::size_t shards);

// The context as the tables have it. Its id leaves out the measure too.
Context withoutHost(Context context);

}  // namespace hotframe::clickhouse
