// Asks a source for a tree of calls, twice if that makes its totals exact. Only an estimate may do
// without the second pass.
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
  auto rough = tree.beginSecondPass();
  // A subset is less sure than the first pass, so counting it again would gain nothing.
  if (rough && found.subset.isWhole()) {
    if (auto again = source.project(selector, tree); again.subset.isWhole()) {
      found = std::move(again);
      rough.reset();
    }
  }
  auto crown = rough ? std::move(*rough) : tree.take();
  found.profile.dictionary = tree.names().take();
  return {std::move(found), std::move(crown)};
}

}  // namespace hotframe
