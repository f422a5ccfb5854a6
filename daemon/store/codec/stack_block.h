// Samples with their stacks, in few bytes and quick to read.
//
// A site is a function, a line and a tier. A site calls only a few others, so the block first lists
// those, and then goes through the tree of stacks depth first, saying for each frame only which of
// its caller's sites it is. That takes a few bits, and needs no dictionary of stacks.
#pragma once

#include <functional>

#include "daemon/profile/profile.h"

namespace hotframe {

class Walk;

// Gets a block's sites, and gives the walks that are to go through its samples.
using WalksFor = std::function<std::vector<Walk*>(const std::vector<Frame>& sites)>;

// Ids other than those of stacks are the hour's. No sample is before `start`.
std::string encodeStackBlock(const Stacks& stacks, const std::vector<Sample>& samples, Second start,
                             const WalksFor& walksFor = {});

// Replaces the stacks and the samples. The stacks come depth first, with a frame's callees ordered
// by function, line and tier, and the samples by stack. Throws DamagedError.
void decodeStackBlock(std::string_view blob, Second start, const Dictionary& names, Stacks& stacks,
                      std::vector<Sample>& samples);

// Whether its samples have so many frames of their own that adding it to another would save little.
// Throws DamagedError.
bool hasLoneStacks(std::string_view blob, const Dictionary& names);

// By id: which of an hour's names are in use.
struct UsedNames {
  std::vector<bool> functions;
  std::vector<bool> opcodes;
  std::vector<bool> contexts;
};

// Far quicker than decoding it. Throws DamagedError.
void markUsedNames(std::string_view blob, const Dictionary& names, UsedNames& used);

}  // namespace hotframe
