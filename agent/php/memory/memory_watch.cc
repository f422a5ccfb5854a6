#include "agent/php/memory/memory_watch.h"

#include <array>
#include <charconv>

#include "agent/php/memory/heap_mappings.h"
#include "agent/php/memory/heap_watch.h"
#include "agent/php/memory/live_objects.h"
#include "agent/php/memory/memory_limit.h"
#include "agent/php/request_life.h"
#include "agent/php/vm_position.h"

namespace hotframe::php {
namespace {

constexpr std::size_t kClassesAtLimit = 32;

bool isPrepared = false;

// The objects in global variables are the first to go, before any extension is told of the end.
void releaseGlobal(zval* value) {
  if ((EG(flags) & EG_FLAGS_IN_SHUTDOWN) != 0) {
    currentThread().memory().onScriptEnd();
  }
  zval_ptr_dtor(value);
}

void replaceGlobalsDestructor(dtor_func_t present, dtor_func_t wanted) {
  dtor_func_t& destructor = EG(symbol_table).pDestructor;
  destructor = destructor == present ? wanted : destructor;
}

}  // namespace

MemoryWatch::MemoryWatch() = default;
MemoryWatch::~MemoryWatch() = default;

void MemoryWatch::prepare() noexcept {
  readHugePageSetting();
  hideHandlers();
  JobPeak::wrapBuiltIns();
  watchMemoryLimit();
  isPrepared = true;
}

void MemoryWatch::startRequest(agent::Sampler& sampler, double share) noexcept {
  share_ = share;
  isInRequest_ = true;
  limitIsReported_ = false;
  sizeAtEnd_.reset();
  replaceGlobalsDestructor(ZVAL_PTR_DTOR, releaseGlobal);
  resume(sampler);
}

void MemoryWatch::resume(agent::Sampler& sampler) noexcept {
  if (isInRequest_ && sampler_ == nullptr) {
    sampler_ = &sampler;
    problem_ = isPrepared ? nullptr : "the extension was loaded too late: load it in php.ini";
    if (isPrepared) {
      watchHardLimit();
      watchHeap();
    }
    onSpan();
  }
}

void MemoryWatch::watchHeap() noexcept {
  if (share_ == 0) {
    return;
  }
  FoundHeap found = findHeap();
  try {
    if (found.head != nullptr && !heapWatch_) {
      heapWatch_ = std::make_unique<HeapWatch>(*sampler_, *found.head, users_, stretchEnds_);
    }
  } catch (const std::bad_alloc&) {
    found = {.problem = "there is no room for the agent's tables", .isSurprise = true};
  }
  problem_ = found.problem;
  if (found.head != nullptr && heapWatch_->isOf(*found.head)) {
    head_ = found.head;
    watchesAll_ = false;
    // After a request at its limit PHP keeps most of the chunks, and samples tell better than ticks
    // what fills those.
    heapWatch_->begin(hasHitLimit_ && zend_memory_usage(true) > 4 * kChunkSize ? 1 : share_);
  } else if (found.head != nullptr) {
    problem_ = "another extension has replaced PHP's heap";
  }
  // On the command line the log is the program's own output, so what the user chose is not logged.
  if (found.isSurprise || share_ == 1) {
    try {
      if (const std::string state = describe(); state.starts_with("off")) {
        logOnce("memory sampling is " + state);
      }
    } catch (const std::bad_alloc&) {
      // phpinfo() has it too.
    }
  }
}

std::string MemoryWatch::describe() {
  if (share_ == 0) {
    return "off";
  }
  if (problem_ != nullptr) {
    return std::string("off: ") + problem_;
  }
  if (const std::string_view other = users_.ofAllocator(); !other.empty()) {
    return "off for all but huge blocks: the extension " + std::string(other) +
           " works on PHP's allocator too";
  }
  std::array<char, 32> share{};
  char* end =
      std::to_chars(share.begin(), share.end(), share_ * 100, std::chars_format::general, 6).ptr;
  return std::string(share.data(), end) + "% of the time";
}

void MemoryWatch::onSpan() noexcept {
  if (sampler_ == nullptr) {
    return;
  }
  sizeAtStart_ = zend_memory_usage(false);
  sizeAtEnd_ = sizeAtEnd_ ? std::optional(sizeAtStart_) : std::nullopt;
  jobPeak_.restore();
  if (head_ != nullptr) {
    if (sampler_->work().inJob && head_->isInUse() && !users_.readPeak()) {
      jobPeak_.lower(*head_);
    }
    if (sampler_->work().inJob || !sampler_->work().method.empty()) {
      stretchEnds_.beginWork(agent::Clock::now());
    } else {
      stretchEnds_.beginScript();
    }
    turn();
  }
}

void MemoryWatch::onTick() noexcept {
  if (head_ != nullptr) {
    heapWatch_->lookAtKeptChunks();
    if (heapWatch_->endsAtTick() || sampler_->watchesMemory() != watchesAll_) {
      turn();
    }
  }
}

void MemoryWatch::onWait() noexcept {
  if (head_ != nullptr) {
    turn();
  }
}

void MemoryWatch::turn() noexcept {
  if (const bool all = sampler_->watchesMemory(); all != std::exchange(watchesAll_, all)) {
    heapWatch_->setShare(all ? 1 : share_);
  }
  heapWatch_->turn();
}

void MemoryWatch::onScriptEnd() noexcept {
  replaceGlobalsDestructor(releaseGlobal, ZVAL_PTR_DTOR);
  if (!sizeAtEnd_) {
    sizeAtEnd_ = zend_memory_usage(false);
    if (head_ != nullptr) {
      heapWatch_->readLastLevel();
    }
  }
}

void MemoryWatch::stopRequest() noexcept {
  if (std::exchange(isInRequest_, false)) {
    onScriptEnd();
    if (std::exchange(head_, nullptr) != nullptr) {
      heapWatch_->end();
    }
    sampler_ = nullptr;
  }
}

void MemoryWatch::endRequest() noexcept {
  stopRequest();
  // An extension that had its handlers on top of ours may have put ours back.
  unhookHeap();
  jobPeak_.restore();
}

void MemoryWatch::suspend() noexcept {
  if (std::exchange(head_, nullptr) != nullptr) {
    heapWatch_->readLastLevel();
    heapWatch_->end();
  }
  heapWatch_.reset();
  sampler_ = nullptr;
}

void MemoryWatch::abandon() noexcept {
  unhookHeap();
  std::ignore = heapWatch_.release();
  head_ = nullptr;
  sampler_ = nullptr;
}

std::int64_t MemoryWatch::growth() const noexcept {
  return static_cast<std::int64_t>(sizeAtEnd_.value_or(zend_memory_usage(false)) - sizeAtStart_);
}

void MemoryWatch::onGrowth(std::size_t bytes) noexcept {
  if (passesLimit(bytes)) {
    onLimit(bytes);
  }
}

// A handler of the error may pass the limit again, but the first time is the one that tells why.
void MemoryWatch::onLimit(std::size_t askedBytes) noexcept {
  if (sampler_ == nullptr || !sampler_->busy() || limitIsReported_) {
    return;
  }
  if (head_ != nullptr) {
    heapWatch_->lookAtKeptChunks();
  }
  const auto alone = sampler_->excludeReaders();
  if (!alone) {
    return;
  }
  limitIsReported_ = hasHitLimit_ = true;
  try {
    sampler_->countAsRequest();
    sampler_->putReading({ring::Reading::kHeapSize, 1, zend_memory_usage(false)}, {});
    const auto positions = positionsInCallers();
    currentThread().reader().preferPositions(positions);
    sampler_->putReading({ring::Reading::kDenied, 1, askedBytes}, sampler_->liveFrames());
    currentThread().reader().preferPositions({});
    if (head_ != nullptr) {
      heapWatch_->putGrowth();
    }
    for (const agent::ClassCount& type : countOwnObjects(kClassesAtLimit).classes) {
      const agent::Frame marker{sampler_->functionSink().idOf({.name = type.name}), 0};
      sampler_->putReading(
          {ring::Reading::kObjects, static_cast<std::uint32_t>(type.count), type.bytes},
          {&marker, 1});
    }
  } catch (const std::bad_alloc&) {
    // The system itself has run out.
  }
}

}  // namespace hotframe::php
