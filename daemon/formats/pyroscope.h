// What Pyroscope takes in one profile with its default limits, whether it is pushed or scraped.
#pragma once

#include "daemon/formats/excerpt.h"

namespace hotframe::pyroscope {

inline constexpr std::size_t kMaxSamples = 16'000;
// Unzipped. Its limit for a profile is 4 MiB, but one that exceeds its burst of 2 MB never passes.
inline constexpr std::size_t kMaxBytes = 1'900'000;

// Leaves out labels beyond its number, and cuts texts that are too long.
void fitContexts(Dictionary& names);

struct PprofFile {
  std::string zipped;
  std::size_t unzippedBytes = 0;
};

PprofFile toPprof(const Excerpt& excerpt);

// Adds up the smallest calls under their callers until the file fits. Returns whether it had to.
bool shrinkToFit(Excerpt& excerpt);

}  // namespace hotframe::pyroscope
