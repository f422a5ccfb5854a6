// Measures one side of a comparison: how much time each function or route took, how much that
// varies, and how fast the machine was. The parameters are a selector's.
#pragma once

#include "daemon/profile/projections/cut_tree.h"
#include "daemon/query/diff/answers.h"
#include "daemon/store/source.h"
#include "daemon/text/parameters.h"

namespace hotframe {

SideAnswer measureSide(const Source& source, const Parameters& parameters, bool byRoute);

// Weighs the samples of a side that was compared against each other, as its rows are.
TreeShape::Factor comparedFactors(const Source& source, const Parameters& parameters,
                                  const SideTotals& side);

// The time that has a side's data, and the step that divides it into batches.
struct Stretches {
  Selector selector;
  std::chrono::seconds step{};
};

// The steps of measureSide. The first takes a profile with contexts and batches of time, and the
// second a side that has its totals and services.
std::vector<RowSums> measureRoutes(const Profile& profile, const Parameters& parameters);
void measureFunctions(const Source& source, const Parameters& parameters, const Unit& unit,
                      const Stretches& stretches, SideAnswer& side);

// Waiting for a core is the machine's doing and not the code's, so it counts only on request.
bool isCompared(ThreadState state, const Parameters& parameters);

// By context id, whether its time is in requests. That of a worker between its jobs is not.
std::vector<bool> contextsInRequests(const Profile& profile);

}  // namespace hotframe
