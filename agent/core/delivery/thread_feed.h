// The collector's view of one sampled thread: it follows the thread's events into batches, and
// reads the stack itself when the thread does not.
#pragma once

#include <memory>

#include "agent/core/delivery/batch_encoder.h"
#include "agent/core/delivery/calibration.h"
#include "agent/core/delivery/call_feed.h"
#include "agent/core/delivery/checkpoints.h"
#include "agent/core/delivery/dropped.h"
#include "agent/core/delivery/messages.h"
#include "agent/core/delivery/span_context.h"
#include "agent/core/sampling/sampled_thread.h"

namespace hotframe::agent {

class ThreadFeed {
 public:
  ThreadFeed(std::shared_ptr<SampledThread> thread, const std::string& lastResortService)
      : thread_(std::move(thread)), context_(lastResortService) {}

  SampledThread& thread() const { return *thread_; }
  std::string_view service() const { return context_.service(); }
  bool hasBacklog() const;
  // It is idle, or in a wait that has lasted.
  bool rests() const;

  // Everything, except that a request younger than `holdBack` stays in the buffer: it may still be
  // given its route. So does what comes after the encoder is congested.
  void deliver(BatchEncoder& encoder, const Pause& pause, Nanos holdBack);
  // Without a daemon the buffer is the backlog. This drops its oldest part before it overflows.
  void shed(const BatchEncoder& encoder, const Pause& pause);
  // For a thread that has left: drops the whole backlog, and has `heir` report it as lost.
  void bequeathLosses(ThreadFeed& heir, const Pause& pause);
  // What the thread is doing as of its last delivered event.
  ThreadReport report();

 private:
  // Without an encoder, samples and requests are counted as lost.
  void follow(EventRing::Position end, BatchEncoder* encoder, const Pause& pause, Nanos holdBack);
  void apply(const ring::Event& event, BatchEncoder* encoder, const Pause& pause);
  void applyReading(const ring::Event& event, BatchEncoder* encoder);
  void unpack(std::string_view frames);
  void applyCalls(CallTable::Entries entries, std::uint32_t generation, BatchEncoder* encoder,
                  const Pause& pause);
  void takeOpenCalls(BatchEncoder* encoder, const Pause& pause);
  void forgetFunctions();
  // These return whether the span is over.
  bool lookAhead(EventRing::Position from);
  bool learnOfSpan(EventRing::Position from);
  // Gives the room of the events that have been followed back to the thread.
  void commit(const BatchEncoder& encoder, const Pause& pause);
  void clearFunctions(BatchEncoder* encoder, const BatchEncoder& totals, const Pause& pause);
  void drop(const std::string& context, Nanos weight, std::uint64_t requests);
  void enterEpoch(std::uint32_t epoch);
  void renameEpochsOfSpan();
  void setScript(std::string_view path);
  const std::string& contextOfEpoch(std::uint32_t epoch);
  Nanos intervalOfSpan() const;
  bool spanMayBeRenamed() const;
  // 0 for a span that is no request, and will not become one.
  std::uint64_t requestNumber() const;
  void putReading(BatchEncoder& encoder, const ring::ReadingHead& reading,
                  std::span<const Frame> frames);
  // With the frames in stack_.
  void putSample(BatchEncoder* encoder, const Pause& pause, Ticks ticks);
  void putRest(BatchEncoder* encoder, const Pause& pause, bool spanHasEnded);
  void send(BatchEncoder* encoder, const Pause& pause, Ticks ticks, std::span<const Frame> frames);
  bool waitsForWork(ThreadState state, std::span<const Frame> frames) const;
  bool notesAreOverdue();
  void readOverdueNotes(BatchEncoder& encoder, const Pause& pause);
  StackReader& freshForeignReader();

  std::shared_ptr<SampledThread> thread_;
  EventRing::Position position_ = 0;  // of the first event that has not been followed
  Checkpoints checkpoints_{thread_->memory()};
  SpanContext context_;
  BatchEncoder::FunctionNumbers functionNumbers_;
  CallFeed calls_{thread_->memory().calls};
  Instant hasCallsSince_ = Instant::max();  // that the collector has seen in the table
  Dropped dropped_;
  Calibration calibration_;
  bool dozedLong_ = false;
  ring::SpanStart span_{};
  bool spanIsNamed_ = false;  // by the application, since it began
  // A note that the ticker held at a change of span or labels arrives after the change.
  struct Epoch {
    std::uint32_t number = 0;
    std::string context;  // encoded
    std::size_t groupBytes = 0;
  };
  std::uint32_t epoch_ = 0;
  std::array<Epoch, 4> earlier_;
  std::string begin_;  // a copy of the last kBegin
  RequestMarks marks_;
  Stack stack_;
};

}  // namespace hotframe::agent
