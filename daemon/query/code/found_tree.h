// Asks a source for a tree of calls, twice if that is what makes its totals exact.
#pragma once

#include "daemon/profile/projections/cut_tree.h"
#include "daemon/store/source.h"

namespace hotframe {

// The dictionary has the crown's functions.
struct FoundTree : Selection {
  Crown crown;
};

inline FoundTree findTree(const Source& source, const Selector& selector, TreeShape shape) {
  CutTree tree(std::move(shape));
  auto found = source.project(selector, tree);
  if (tree.needsSecondPass()) {
    found = source.project(selector, tree);
  }
  auto crown = tree.take();
  found.profile.dictionary = tree.names().take();
  return {std::move(found), std::move(crown)};
}

}  // namespace hotframe
