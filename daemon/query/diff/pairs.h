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

// A closure, or a method of an anonymous class.
bool isNamedByLine(std::string_view name);

// Generated code, such as a compiled template. Its hash may change with the folder or the build.
bool isNamedByHash(const std::string& name);

}  // namespace hotframe
