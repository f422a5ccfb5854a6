#include "daemon/clickhouse/content_id.h"

#include <xxhash.h>

#include <bit>

#include "daemon/clickhouse/row_binary.h"

namespace hotframe::clickhouse {
namespace {

ContentId hashOf(const auto&... values) {
  thread_local RowWriter content;
  content.clear();
  content.put(values...);
  return std::bit_cast<ContentId>(XXH3_128bits(content.bytes().data(), content.bytes().size()));
}

}  // namespace

ContentId idOf(const Function& function) {
  return hashOf(function.name, function.file, function.className, function.firstLine,
                function.kind);
}

ContentId idOf(const Context& context) {
  return hashOf(context.service, context.route, context.labels);
}

ContentId idOf(const Frame& frame, const ContentId& caller, const ContentId& function) {
  return hashOf(caller, function, frame.line, frame.tier);
}

Context withoutHost(Context context) {
  std::erase_if(context.labels, [](const Label& label) {
    return label.first == kHostLabel && !label.second.empty();
  });
  return context;
}

// Each further shard takes its share of the keys from those before it.
std::size_t shardOf(std::string_view key, std::size_t shards) {
  auto shard = shards - 1;
  while (XXH3_64bits_withSeed(key.data(), key.size(), shard) % (shard + 1) != 0) {
    --shard;
  }
  return shard;
}

}  // namespace hotframe::clickhouse
