#include "daemon/store/codec/id_prints.h"

#include <xxhash.h>

namespace hotframe {

std::string printOf(std::string_view id) {
  constexpr std::size_t kBytes = 6;
  XXH64_canonical_t hash;
  XXH64_canonicalFromHash(&hash, XXH3_64bits(id.data(), id.size()));
  return {hash.digest, hash.digest + kBytes};
}

std::string printsOf(const std::vector<Request>& requests) {
  std::string prints;
  for (const auto& request : requests) {
    prints += printOf(request.id);
    prints += request.traceId.empty() ? "" : printOf(request.traceId);
  }
  return prints;
}

}  // namespace hotframe
