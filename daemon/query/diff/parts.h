// Lines two sides up. Per request, each service is a part of its own, since its time follows its
// own requests and no others. Otherwise all the time is one part.
#pragma once

#include "daemon/query/diff/estimates.h"
#include "daemon/text/parameters.h"

namespace hotframe {

// It points into the sides.
struct ComparedPart {
  std::array<const MeasuredTime*, 2> sides;
  std::array<SideScale, 2> scales;
  std::vector<MeasurePair> pairs;
  std::vector<EstimatePair> estimates;  // by pair
  EstimatePair total;                   // at the base's amount of work
  bool isMeasured = false;              // whether the drift is
  Drift drift;

  // Only routes are shown for a service that one side lacks.
  bool isOnBothSides() const { return scales[0].total > 0 && scales[1].total > 0; }
};

using ServicePair = std::array<const MeasuredTime*, 2>;

// By name, unless each side has just one. A side that lacks a service has an empty one.
std::vector<ServicePair> pairServices(const SideAnswer& base, const SideAnswer& next);

std::vector<ComparedPart> partsOf(const SideAnswer& base, const SideAnswer& next, Per per,
                                  bool byRoute, const Parameters& parameters);

struct Changes {
  std::vector<DiffRow> rows;        // in the order of the parts and their pairs
  std::vector<double> leastShares;  // by row, what its code surely adds to the base's total
  std::optional<DiffRow> total;
  // If the total is slower beyond noise, the share that it exceeds with 90% confidence.
  double leastTotalShare = 0;
  // As a share of the base's total, how much of a slowdown a measured drift could be hiding.
  double hiddenShare = 0;
};

Changes changesOf(const std::vector<ComparedPart>& parts, Per per);

// The state's time that is in none of the parts, on the base (0) or the new side (1).
double leftOut(const SideAnswer& side, int which, const std::vector<ComparedPart>& parts,
               double StateSeconds::*state);

// Whether a faster machine would lessen amounts of this unit.
inline bool dependsOnSpeed(const std::string& unit) {
  return unit == "seconds" || unit == "samples";
}

}  // namespace hotframe
