// The projection by package: each one's own time, and the time that it causes elsewhere.
#pragma once

#include <functional>
#include <map>

#include "daemon/profile/calls.h"
#include "daemon/profile/hash_tables.h"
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

// A part of what a package causes outside calls and the engine's own work, such as compiling.
struct CauseInPackage {
  std::uint32_t group = 0;
  FunctionId function{};  // own code
  std::uint32_t line = 0;
  FunctionId builtIn{};  // that the line called, if any
  bool isInLibrary = false;
  ThreadState state{};

  bool operator==(const CauseInPackage&) const = default;
  template <typename Hash>
  // NOLINTNEXTLINE(readability-identifier-naming)
  friend Hash AbslHashValue(Hash hash, const CauseInPackage& cause) {
    return Hash::combine(std::move(hash),
                         std::uint64_t{cause.group} << 32 | indexOf(cause.function),
                         std::uint64_t{cause.line} << 32 | indexOf(cause.builtIn));
  }
};

struct SampledWeight {
  Amount weight;
  std::uint64_t ticks = 0;

  void add(const SampledWeight& more) {
    addTo(weight, more.weight);
    addTo(ticks, more.ticks);
  }
};

class PackageSums final : public Projection {
 public:
  using Causes = HashMap<CauseInPackage, SampledWeight>;

  PackageSums() = default;
  // It then has the causes too, for the contexts whose group is not 0.
  explicit PackageSums(std::function<std::uint32_t(const Context&)> groupOf)
      : groupOf_(std::move(groupOf)) {}

  // These two only after the last walk.
  const std::vector<PackageRow>& rows() const { return rows_; }
  const Causes& causes() const { return causes_; }

  std::unique_ptr<Walk> begin(std::vector<Site> sites, std::size_t frames) override;
  bool wantsContexts() const override { return groupOf_ != nullptr; }
  Needs needs() const override { return {.effort = groupOf_ ? 2.0 : 1.0}; }
  std::size_t bytes() const override {
    return Projection::bytes() + sizeof(Causes::value_type) * causes_.bucket_count();
  }

 private:
  class PackageWalk;
  struct Owner {
    std::uint32_t row = 0;  // 0 for what is not the program's code
    bool isOwn = false;
    bool isKernel = false;
    std::optional<CallKind> call;
    FunctionKind kind{};
    // These two are a site's, where the others are its function's.
    FunctionId function{};
    std::uint32_t line = 0;
  };

  Owner ownerOf(const Function& function);

  std::vector<PackageRow> rows_{{"[no package]"}};
  std::map<std::pair<std::string, std::string_view>, std::uint32_t> positions_;
  std::vector<Owner> owners_;  // by function
  std::function<std::uint32_t(const Context&)> groupOf_;
  std::vector<std::uint32_t> groups_;  // by context
  Causes causes_;
};

}  // namespace hotframe
