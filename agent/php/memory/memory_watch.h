// All that the agent does about one PHP thread's memory, as its requests and jobs come and go.
// No method lets an exception out.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "agent/core/memory/stretch_ends.h"
#include "agent/core/sampler.h"
#include "agent/php/memory/heap_users.h"
#include "agent/php/memory/job_peak.h"

namespace hotframe::php {

class HeapWatch;

class MemoryWatch {
 public:
  MemoryWatch();
  ~MemoryWatch();

  // Once all extensions have started. Without it the heap is left alone.
  static void prepare() noexcept;

  // `share` is that of the time in which allocations are sampled. At 0 it only reads.
  void startRequest(agent::Sampler& sampler, double share) noexcept;
  // In place of a sampler that a fork or a failed exec has ended.
  void resume(agent::Sampler& sampler) noexcept;
  void onSpan() noexcept;
  void onTick() noexcept;
  // A worker looks for a job.
  void onWait() noexcept;
  // PHP is about to free the script's variables.
  void onScriptEnd() noexcept;
  void stopRequest() noexcept;
  // After the span has ended, and before PHP resets the heap.
  void endRequest() noexcept;
  // The sampler is about to go.
  void suspend() noexcept;
  // In a forked child, which does not have the watch's pages.
  void abandon() noexcept;

  // These two come inside an allocation.
  void onGrowth(std::size_t bytes) noexcept;
  void onLimit(std::size_t askedBytes) noexcept;

  // Since the span began.
  std::int64_t growth() const noexcept;
  JobPeak& jobPeak() noexcept { return jobPeak_; }
  agent::StretchEnds& stretchEnds() noexcept { return stretchEnds_; }
  // For phpinfo(). Throws std::bad_alloc.
  std::string describe();

 private:
  void watchHeap() noexcept;
  void turn() noexcept;

  agent::Sampler* sampler_ = nullptr;  // while a request is watched
  std::unique_ptr<HeapWatch> heapWatch_;
  HeapHead* head_ = nullptr;  // while `heapWatch_` has hooked it
  const char* problem_ = nullptr;
  HeapUsers users_;
  JobPeak jobPeak_;
  agent::StretchEnds stretchEnds_;
  double share_ = 0;
  bool isInRequest_ = false;
  bool watchesAll_ = false;  // for a watched span
  bool limitIsReported_ = false;
  bool hasHitLimit_ = false;  // in any request
  std::size_t sizeAtStart_ = 0;
  std::optional<std::size_t> sizeAtEnd_;
};

}  // namespace hotframe::php
