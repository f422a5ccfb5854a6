// Each function here writes an excerpt in another tool's format. docs/reference/formats.md
// describes the formats for users.
#pragma once

#include "daemon/formats/byte_sink.h"
#include "daemon/formats/excerpt.h"

namespace hotframe {

std::string toCallgrind(const Excerpt& excerpt);
std::string toFirefox(const Excerpt& excerpt);
std::string toOtlp(const Excerpt& excerpt);
// One message, with their profiles in this order.
std::string allToOtlp(const std::vector<const Excerpt*>& excerpts);
std::string toSpeedscope(const Excerpt& excerpt);
std::string toSvg(const Excerpt& excerpt);

// For the formats whose readers add up repeated stacks. Each piece has a dictionary of its own.
class PieceWriter {
 public:
  virtual ~PieceWriter() = default;

  virtual void add(const Profile& piece) = 0;
  virtual void finish() = 0;
};

// The excerpt describes the whole file, and needs no stacks. Its samples are not written.
std::unique_ptr<PieceWriter> foldedWriter(const Excerpt& whole, ByteSink sink);
std::unique_ptr<PieceWriter> pprofWriter(const Excerpt& whole, ByteSink sink);

}  // namespace hotframe
