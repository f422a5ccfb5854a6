// Reads profiles that other tools wrote. The bytes are untrusted. A message speaks of the file as
// "it", and the caller puts its name in front.
#pragma once

#include "daemon/store/source.h"

namespace hotframe {

// Of a file, once it is unzipped.
inline constexpr std::size_t kMaxInputBytes = std::size_t{512} << 20;

struct ReadOptions {
  // Which of a sample's values to read.
  std::optional<std::string> measure;
  // What the counts of folded stacks are.
  std::optional<std::string> unit;
};

struct ForeignProfile {
  Profile profile;
  Unit unit;
  // Some lines could not be read.
  bool partial = false;
  std::vector<std::string> warnings;
  // What to say if the profile is empty.
  std::string whyEmpty = "the file has no stack with a count above zero";
  // The sample type that was read, and all that the file has.
  std::string measure;
  std::vector<std::string> measures;
};

struct NotPprof : std::runtime_error {
  using runtime_error::runtime_error;
};

// Tells the format by the content. Options that do not fit the file throw UsageError.
ForeignProfile readForeign(std::string_view bytes, const ReadOptions& options);

// Most of its first lines end in a count.
bool startsLikeFolded(std::string_view text);

bool looksLikeOtlp(std::string_view bytes);

ForeignProfile readOtlp(std::string_view bytes, const ReadOptions& options);
ForeignProfile readFolded(std::string_view text, const ReadOptions& options);
ForeignProfile readPprof(std::string_view bytes, const ReadOptions& options);

}  // namespace hotframe
