// Gathers from a source what an export is made from.
#pragma once

#include "daemon/formats/writers.h"
#include "daemon/profile/projections/cut_tree.h"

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
  std::string note;  // why it is empty, or what it lacks
};

GatheredExcerpt excerptOfRange(const Source& source, const Selector& selector, ExportDetail detail);

// For more stacks than can be merged: the tree of the larger calls, without lines, states, contexts
// or times.
GatheredExcerpt excerptOfCutTree(const Source& source, const Selector& selector, TreeShape shape);

// Likewise: totals without stacks, which describe a file that `writePieces` then fills. That
// returns whether some data could not be read.
GatheredExcerpt excerptOfTotals(const Source& source, const Selector& selector, bool contexts);
bool writePieces(const Source& source, Selector selector, bool contexts, const Excerpt& totals,
                 PieceWriter& writer);

// Of the selector, only what chooses among samples applies. Throws NotFoundError.
GatheredExcerpt excerptOfRequest(const Source& source, const std::string& id,
                                 const Selector& selector);

}  // namespace hotframe
