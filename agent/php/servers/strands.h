// Which span and labels a PHP thread's time belongs to while fibers, coroutines or a server's
// requests take turns on it. A strand is the script itself, a fiber or a coroutine. A new one has
// its parent's span and labels, until it begins a span of its own. No method lets an exception out.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "agent/core/sampler.h"
#include "agent/php/engine.h"
#include "agent/php/errors/error_watch.h"

namespace hotframe::php {

class Strands {
 public:
  // A request or a job beside the script's own span.
  struct Span {
    agent::Sampler::Aside aside;
    ErrorWatch errors;
    const void* name = nullptr;  // what its server knows it by
    const zend_object* request = nullptr;
    std::uint32_t status = 0;
    bool awaitsAnswer = false;  // which keeps it open when its strand is done with it
    bool isReleased = false;
    bool hasEnded = false;
  };

  // The running strand stops, and `enter` with the same key makes it the running one again. Until
  // `follow` or `rest`, the thread's time still goes where it went.
  void leave(const void* key) noexcept;
  void enter(const void* key) noexcept;
  // A strand that has left will never run again.
  void discard(const void* key) noexcept;
  // After `leave`: a child of that strand is running.
  void spawn() noexcept;
  bool isInScript() const noexcept { return current_.isScript; }

  // The thread's time goes to the running strand's span.
  void follow() noexcept;
  // The thread waits for work. That is idle time, unless the running strand is in a request.
  void rest() noexcept;
  bool isResting() const noexcept { return isResting_; }

  // Each ends the span that the running strand began before. Null unless the thread is sampled.
  Span* beginRequest(const agent::Sampler::WebRequest& request,
                     const void* name = nullptr) noexcept;
  // The running strand's own span is no request yet. It is for Sampler::beginJob.
  void beginJob() noexcept;
  // Null if the running strand has begun none.
  Span* ownSpan() const noexcept { return current_.ownsSpan ? current_.span.get() : nullptr; }
  // The running strand is done with its own span, and goes back to its parent's.
  void release() noexcept;
  Span* find(const void* name) const noexcept;
  void end(Span& span, Outcome outcome = Outcome::kOk) noexcept;

  // An event loop runs callbacks in one fiber after another. One from its queue goes on as a child
  // of the strand that put it there, and any other as a child of the script.
  void enqueue() noexcept;
  void dequeue() noexcept;
  void endCallback() noexcept;

  // Ends all but the script's own span, and follows that.
  void stopScript() noexcept;

 private:
  struct Marks {
    std::uintptr_t gc;
    std::uintptr_t compile;
    std::uintptr_t call;
    std::uint32_t callTicket;
  };
  struct Labels {
    agent::LabelSet set{};
    std::uint64_t span = 0;  // the number of the one that they hold in
  };
  struct Strand {
    // Without one, or once it has ended, the strand goes with the script.
    std::shared_ptr<Span> span{};
    std::shared_ptr<Span> parentsSpan{};
    Labels labels{};
    Labels parentsLabels{};
    bool ownsSpan = false;
    bool isScript = true;
    Marks marks{};
  };

  Span& spanOf(const Strand& strand) noexcept;
  Strand childOfCurrent();
  void noteLabels();
  Span* begin(const agent::Sampler::WebRequest& request, const void* name);
  // These are false or null unless the thread is sampled.
  agent::Sampler* setAside() noexcept;
  agent::Sampler* takeUp(Span& span, bool showsWait);

  Strand current_{};
  Strand scriptsChild_{.isScript = false};
  Span script_;
  std::shared_ptr<Span> scriptsRequest_;
  Span* running_ = &script_;  // the sampler's, unless it rests
  bool isResting_ = false;
  bool labelsAreNoted_ = false;  // in `current_`, and not with the sampler
  std::unordered_map<const void*, Strand> left_;
  std::unordered_map<const void*, std::shared_ptr<Span>> open_;
  std::deque<Strand> queued_;
};

}  // namespace hotframe::php
