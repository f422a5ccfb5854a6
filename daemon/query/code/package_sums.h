// The projection by package: each one's own time, and the time that it causes elsewhere.
#pragma once

#include <map>

#include "daemon/profile/calls.h"
#include "daemon/profile/projections/projection.h"

namespace hotframe {

// Libraries and calls count for the innermost own frame above them. A program's first script is
// above everything, so it counts only for what it does itself.
struct PackageRow {
  std::string name;
  std::string_view kind;
  Amount self;  // in its code and the built-in functions that it called, but not in calls
  Amount inLibraries;
  std::array<Amount, kCallKinds.size()> inCalls{};
  Amount total;  // with a frame of it anywhere in the stack

  Amount caused() const;
};

class PackageSums final : public Projection {
 public:
  // Only after the last walk.
  const std::vector<PackageRow>& rows() const { return rows_; }

  std::unique_ptr<Walk> begin(std::vector<Site> sites, std::size_t frames) override;

 private:
  class PackageWalk;
  struct Owner {
    std::uint32_t row = 0;  // 0 for what is not the program's code
    bool isOwn = false;
    bool isKernel = false;
    std::optional<CallKind> call;
  };

  Owner ownerOf(const Function& function);

  std::vector<PackageRow> rows_{{"[no package]"}};
  std::map<std::pair<std::string, std::string_view>, std::uint32_t> positions_;
  std::vector<Owner> owners_;  // by function
};

}  // namespace hotframe
