// Decides which function of the new side each of the base is, although lines and files have moved.
#pragma once

#include "daemon/query/diff/answers.h"

namespace hotframe {

// One of the two is null for what only one side has.
struct MeasurePair {
  const RowSums* base = nullptr;
  const RowSums* next = nullptr;
};

// Every measure is in exactly one pair. Services are not looked at.
std::vector<MeasurePair> pairMeasures(const std::vector<RowSums>& base,
                                      const std::vector<RowSums>& next);

}  // namespace hotframe
