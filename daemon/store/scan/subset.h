// Chooses which pieces a question reads when all would be too much work, and what each stands for.
//
// The range's totals are exact and cheap. Pieces are drawn at even steps through those totals, so a
// busy hour gets more draws than a quiet one, and an hour in which nothing matches gets none. The
// drawn pieces are then weighed, and scaled until they add up to the totals. That is done apart for
// each stretch of time and each service that the question keeps apart. Nothing is random: equal
// data gives an equal subset.
#pragma once

#include "daemon/store/scan/scan.h"

namespace hotframe {

struct PieceReader {
  // The totals of the time that the pieces cover.
  std::function<Profile(const Selector&, Grouping)> totals;
  // Gives that scan the pieces whose factor is not zero, or fills in their weights some other way.
  std::function<void(Scan&)> weigh;
};

// Sets the pieces' factors, and tells the scan. If there is no more than `exactWork` in them, or a
// subset would save little, all that have matching samples keep the factor 1.
void chooseSubset(std::span<Piece> pieces, Work exactWork, const PieceReader& reader, Scan& scan);

}  // namespace hotframe
