// What most questions need of a large stack block, in a small part of its bytes: its sums by line
// and call, and the crown of its tree. A digest is of all of the block's contexts and states
// together.
#pragma once

#include "daemon/profile/projections/projection.h"

namespace hotframe {

// The columns of the table of digests. Their ids are the hour's.
struct Digest {
  std::string contexts;
  std::string lines;
  std::string crown;
  std::string functions;
};

// None if the block is quick to read, or if the digest has to be `small` beside it and would not
// be.
std::optional<Digest> digestOf(std::string_view stackBlock, const Dictionary& names, bool small);

// These throw DamagedError.
std::vector<ContextId> decodeDigestContexts(std::string_view blob, const Dictionary& names);
std::vector<CodeRow> decodeCodeRows(std::string_view blob, const Dictionary& names);
// Without its functions.
Crown decodeCrown(std::string_view blob, const Dictionary& names);

}  // namespace hotframe
