// The facts of one agent's unfinished requests. They have room of their own, since those that
// explain a failure come when a long request's timeline is already full.
#pragma once

#include "daemon/ingest/spans/unfinished.h"
#include "daemon/profile/facts.h"

namespace hotframe {

struct FactsSoFar {
  std::optional<Fact> failure;
  std::vector<Fact> sizes;
  std::vector<Fact> others;

  std::size_t size() const { return sizes.size() + others.size(); }
};

class SpanFacts : public Unfinished<FactsSoFar> {
 public:
  // Of one request. At the first limit, every other size is dropped.
  static constexpr std::size_t kMaxHeapSizes = 512;
  static constexpr std::size_t kMaxOthers = 1024;

  using Unfinished::Unfinished;

  void add(std::uint64_t request, const Fact& fact);
  // Adds them to its steps.
  void finish(std::uint64_t request, std::int64_t memoryGrowth, Request& ended, Interner& names);
  void rewrite(Importer& importer);
};

}  // namespace hotframe
