// The projection to a tree of calls, in bounded memory and with exact totals.
//
// While the tree is small it has every call. After that it takes in and keeps only calls that may
// be large, as Manku and Motwani's lossy counting does, and knows for each how much it may have
// missed. Small calls that it is unsure of are left out. If it is unsure of a large one, it asks
// for a second pass, in which it only counts the calls that it has.
#pragma once

#include <optional>

#include "daemon/profile/projections/projection.h"

namespace hotframe {

struct TreeShape {
  using Factor = std::function<double(const Context&, ThreadState)>;

  // Every call with this share of the tree is in it. So are nearly all down to a fifth of that,
  // unless those are very many.
  double share = 20 * Crown::kShare;
  // Up to this many calls, all are.
  std::size_t wholeUpTo = 250'000;
  // With either of these two, the tree has only the calls of that function, or those at the end of
  // that chain of names from a root. The rest is the root's self weight.
  std::optional<Function> root;
  std::vector<std::string> under;
  // Calls that are deeper than this may be missing, and so may `functions`. 0 for no limit.
  std::size_t depth = 0;
  // What to multiply samples' weights by.
  Factor factorOf;
};

class CutTree final : public Projection {
 public:
  explicit CutTree(TreeShape shape);
  ~CutTree() override;

  // If it needs one, it gives the tree as it is, whose totals may be a little low. It is then
  // empty again, and has to be given all the samples once more.
  std::optional<Crown> beginSecondPass();
  // A node's function is the first FunctionId with its identity. What is cut off stays in the
  // callers' totals. Its `cut` is zero if nothing is.
  Crown take();

  std::unique_ptr<Walk> begin(std::vector<Site> sites, std::size_t frames) override;
  bool wantsContexts() const override;
  Needs needs() const override;
  std::size_t bytes() const override;
  Summary summary() const override;
  bool addCrown(const Crown& crown) override;

 private:
  class TreeWalk;
  class State;

  std::unique_ptr<State> state_;
};

// Every call of a profile. `numbers` has one for each FunctionId, which the nodes have in its
// place. Functions with one number merge, and so must those with one identity.
CallTree wholeTreeOf(const Profile& profile, const std::vector<std::uint32_t>& numbers);

}  // namespace hotframe
