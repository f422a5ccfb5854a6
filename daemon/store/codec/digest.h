// What most questions need of a large stack block, in a small part of its bytes: its sums by line
// and call, and the crown of its tree. A digest is of all of the block's states together, and of
// all its contexts or those of one route.
#pragma once

#include <optional>

#include "daemon/profile/projections/projection.h"
#include "daemon/store/codec/segment.h"

namespace hotframe {

// The columns of the table of digests. Their ids are the hour's.
struct Digest {
  std::string contexts;
  std::string lines;
  std::string crown;
  std::string functions;
};

struct DigestedBlock {
  std::string content;
  std::optional<Digest> digest;
  // Of its largest routes. They have no lines, and coarser crowns.
  std::vector<Digest> routes;
  // A stack block of the same samples, with only the frames that InnermostStacks keeps.
  std::string innermost;
};

struct DigestChoice {
  bool onlyIfSmall = false;  // beside the block
  bool routes = false;
  bool innermost = false;
};

// As `encodeStackBlock`. A block that is quick to read gets no digest.
DigestedBlock encodeWithDigest(const Stacks& stacks, const std::vector<Sample>& samples,
                               Second start, const Dictionary& names, DigestChoice choice);

// As a projection's Needs, in the hour's ids.
struct RowChoice {
  bool calls = true;
  std::vector<bool> functions;  // all, if it is empty
};

// These throw DamagedError. `take` gets some thousand rows at a time.
void decodeCodeRows(std::string_view blob, NameCounts names, const RowChoice& choice,
                    const std::function<void(std::span<CodeRow>)>& take);
std::vector<CodeRow> decodeCodeRows(std::string_view blob, NameCounts names);
std::vector<ContextId> decodeDigestContexts(std::string_view blob, const Dictionary& names);
// Without its functions.
Crown decodeCrown(std::string_view blob, NameCounts names);

}  // namespace hotframe
