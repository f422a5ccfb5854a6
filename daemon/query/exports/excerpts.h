// Gathers from a source what an export is made from.
#pragma once

#include "daemon/formats/excerpt.h"

namespace hotframe {

// What a format can show.
struct ExportDetail {
  bool contexts = false;
  // About how many samples its timeline may have, or zero for no timeline.
  std::uint64_t timelineSamples = 0;
};

struct GatheredExcerpt {
  Excerpt excerpt;
  bool partial = false;
  std::string note;  // why it is empty
};

GatheredExcerpt excerptOfRange(const Source& source, const Selector& selector, ExportDetail detail);

// Of the selector, only what chooses among samples applies. Throws NotFoundError.
GatheredExcerpt excerptOfRequest(const Source& source, const std::string& id,
                                 const Selector& selector);

}  // namespace hotframe
