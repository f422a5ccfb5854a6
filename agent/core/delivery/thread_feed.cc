#include "agent/core/delivery/thread_feed.h"

#include <algorithm>
#include <mutex>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// The rest is for what the thread puts until the collector has come to make room.
constexpr std::size_t kBacklogBytes = ring::kRingBytes * 13 / 16;
// A thread that has not answered for this long is in a call, or in code without interrupt checks.
constexpr Nanos kOverdue = 200ms;

void takeLostReadings(const SampledThread& thread, const auto& take) {
  for (const LossCause cause : {LossCause::kBufferFull, LossCause::kNoDaemon}) {
    for (std::uint32_t what = 0; what < ring::kReadings.size(); ++what) {
      if (const std::uint64_t amount = thread.takeLoss(cause, ring::Reading{what}); amount > 0) {
        take(ring::Reading{what}, cause, amount);
      }
    }
  }
}

}  // namespace

bool ThreadFeed::hasBacklog() const {
  return position_ != thread_->events().end() || !thread_->notes().empty() ||
         thread_->hasLosses() || !dropped_.empty() || calls_.hasBacklog();
}

bool ThreadFeed::rests() const { return !thread_->busy() || (dozedLong_ && thread_->isDozing()); }

void ThreadFeed::deliver(BatchEncoder& encoder, const Pause& pause, Nanos holdBack) {
  const bool overdue = notesAreOverdue();
  dozedLong_ = false;
  const EventRing::Position end = thread_->events().end();
  follow(end, &encoder, pause, overdue ? 0ns : holdBack);
  // Below the half at which a thread has the collector woken.
  if (end - position_ > ring::kRingBytes * 3 / 8) {
    follow(end, &encoder, pause, 0ns);
  }
  clearFunctions(&encoder, encoder, pause);
  if (overdue && !encoder.isCongested()) {
    readOverdueNotes(encoder, pause);
  }
  // Until they are sent, calls that it has taken would die with the process. So it leaves fresh
  // ones.
  const Instant now = Clock::now();
  hasCallsSince_ = calls_.table().empty() ? Instant::max() : std::min(hasCallsSince_, now);
  if (hasCallsSince_ == Instant::max() || now - hasCallsSince_ >= holdBack / 2) {
    takeOpenCalls(&encoder, pause);
    hasCallsSince_ = Instant::max();
  }
  if (calls_.table().hasUnnamed()) {
    calls_.deliverUnnamed(encoder, context_.encodedOutsideSpan());
  }
  for (const auto& [context, amount] : dropped_.take()) {
    encoder.addLoss(context, LossCause::kNoDaemon, Nanos(amount.weight), amount.requests);
  }
  for (const LossCause cause : kLossCauses) {
    const auto [weight, requests] = thread_->takeLoss(cause);
    if (weight > 0ns || requests > 0) {
      encoder.addLoss(context_.encodedOutsideSpan(), cause, weight, requests);
    }
  }
  takeLostReadings(*thread_, [&](auto... loss) { encoder.addLoss(loss...); });
  commit(encoder, pause);
}

void ThreadFeed::shed(const BatchEncoder& encoder, const Pause& pause) {
  const EventRing::Position end = thread_->events().end();
  follow(end - std::min<EventRing::Position>(end, kBacklogBytes), nullptr, pause, 0ns);
  clearFunctions(nullptr, encoder, pause);
  commit(encoder, pause);
}

void ThreadFeed::bequeathLosses(ThreadFeed& heir, const Pause& pause) {
  follow(thread_->events().end(), nullptr, pause, 0ns);
  takeOpenCalls(nullptr, pause);
  calls_.bequeathUnnamed(heir.calls_);
  for (const auto& [context, amount] : dropped_.take()) {
    heir.drop(context, Nanos(amount.weight), amount.requests);
  }
  for (const LossCause cause : kLossCauses) {
    const auto [weight, requests] = thread_->takeLoss(cause);
    heir.thread().lose(cause, weight, requests);
  }
  takeLostReadings(*thread_, [&](auto what, auto cause, auto amount) {
    heir.thread().lose(cause, {what, 1, amount});
  });
}

void ThreadFeed::commit(const BatchEncoder& encoder, const Pause& pause) {
  checkpoints_.write({position_,
                      {encoder.totalWeight().count(), encoder.totalRequests()},
                      dropped_.total(),
                      pause.covers(service())},
                     context_);
  thread_->events().releaseUpTo(position_);
}

// The thread puts samples only under the lock of its notes, so none is left that uses the old ids.
void ThreadFeed::clearFunctions(BatchEncoder* encoder, const BatchEncoder& totals,
                                const Pause& pause) {
  if (!thread_->functions().crowded()) {
    return;
  }
  follow(thread_->events().end(), encoder, pause, 0ns);
  if (const std::unique_lock lock = thread_->notes().lockPatiently()) {
    follow(thread_->events().end(), encoder, pause, 0ns);
    if (position_ == thread_->events().end()) {
      checkpoints_.noteDoze({}, {});
      commit(totals, pause);
      calibration_.forgetFunctions();
      thread_->functions().clear();
      functionNumbers_.forget();
    }
  }
}

void ThreadFeed::drop(const std::string& context, Nanos weight, std::uint64_t requests) {
  if (!dropped_.add(context, {weight.count(), requests})) {
    thread_->lose(LossCause::kNoDaemon, weight, requests);
  }
}

void ThreadFeed::follow(EventRing::Position end, BatchEncoder* encoder, const Pause& pause,
                        Nanos holdBack) {
  lookAhead(position_);  // in the span that was left unfinished
  while (position_ < end && (encoder == nullptr || !encoder->isCongested())) {
    ring::Event event = thread_->events().at(position_);
    const EventRing::Position next = position_ + event.whole.size();
    if (event.type == EventType::kBegin) {
      event = EventRing::steadyCopy(event, begin_);
      span_ = fromBytes<ring::SpanStart>(event.parts[0]);
      enterEpoch(span_.epoch);
      context_.setMethod(event.parts[1]);
      marks_.id = event.parts[2];
      marks_.set({});
      context_.setRoute(event.parts[3], static_cast<route::Source>(span_.routeSource));
      context_.setLabels({});
      spanIsNamed_ = false;
      calibration_.beginSpan(span_.number);
      if (!lookAhead(next) && Clock::now() - span_.time < holdBack) {
        return;
      }
    }
    checkpoints_.note(event);
    apply(event, encoder, pause);
    position_ = next;
  }
  if (position_ == thread_->events().end()) {
    putRest(encoder, pause, false);
  }
}

bool ThreadFeed::lookAhead(EventRing::Position from) {
  const bool isOver = learnOfSpan(from);
  calibration_.plan(intervalOfSpan());
  return isOver;
}

// The script, the route and the marks hold for the whole span, though they are learnt along the
// way.
bool ThreadFeed::learnOfSpan(EventRing::Position from) {
  const EventRing& events = thread_->events();
  for (const EventRing::Position end = events.end(); from < end;) {
    const ring::Event event = events.at(from);
    switch (event.type) {
      case EventType::kRoute:
        context_.setRoute(event.parts[0]);
        spanIsNamed_ = event.parts[1].empty();
        renameEpochsOfSpan();
        break;
      case EventType::kScript:
        setScript(event.parts[0]);
        break;
      case EventType::kMarks:
        marks_.set(event);
        break;
      case EventType::kSample:
        calibration_.expect(ticksOf(fromBytes<ring::SampleHead>(event.parts[0])));
        break;
      case EventType::kSpanEnd:
        calibration_.expect(fromBytes<ring::SpanClocks>(event.parts[0]));
        break;
      case EventType::kRequestEnd:
        context_.setStatus(fromBytes<ring::RequestOutcome>(event.parts[0]).status);
        renameEpochsOfSpan();
        return true;
      case EventType::kGrouping:
      case EventType::kBegin:
        return true;
      default:
        break;
    }
    from += event.whole.size();
  }
  return false;
}

void ThreadFeed::apply(const ring::Event& event, BatchEncoder* encoder, const Pause& pause) {
  const auto& part = event.parts;
  switch (event.type) {
    case EventType::kGrouping:
      if (context_.setGrouping(part[0], part[1], part[2])) {
        forgetFunctions();
      }
      break;
    case EventType::kScript:
      setScript(part[0]);
      break;
    case EventType::kBegin:
    case EventType::kRoute:
    case EventType::kMarks:
    case EventType::kRoot:
      break;
    case EventType::kLabels:
      enterEpoch(fromBytes<std::uint32_t>(part[1]));
      context_.setLabels(part[0]);
      break;
    case EventType::kSample:
      stack_.opcode = part[1];
      unpack(part[2]);
      putSample(encoder, pause, ticksOf(fromBytes<ring::SampleHead>(part[0])));
      break;
    case EventType::kSpanEnd:
      putRest(encoder, pause, true);
      break;
    case EventType::kReading:
      if (!pause.covers(service())) {
        applyReading(event, encoder);
      }
      break;
    case EventType::kCalls:
      applyCalls(calls_.entriesOf(event), fromBytes<std::uint32_t>(part[1]), encoder, pause);
      break;
    case EventType::kRequestEnd:
      if (pause.covers(service())) {
        break;
      }
      if (encoder == nullptr) {
        drop(context_.encoded(), 0ns, 1);
        break;
      }
      encoder->addRequest(context_.encoded(), fromBytes<ring::RequestOutcome>(part[0]),
                          context_.method(), marks_);
      break;
  }
}

void ThreadFeed::applyReading(const ring::Event& event, BatchEncoder* encoder) {
  const auto reading = fromBytes<ring::ReadingHead>(event.parts[0]);
  if (encoder == nullptr) {
    thread_->lose(LossCause::kNoDaemon, reading);
  } else if (reading.hasOwnRoute != 0) {
    std::string context = context_.encodedOutsideSpan();
    appendRoute(event.parts[2], context);
    unpack(event.parts[1]);
    encoder->addReading({thread_->number(), context, context_.root().prefix(), thread_->functions(),
                         functionNumbers_},
                        0, reading, stack_.frames());
  } else {
    unpack(event.parts[1]);
    putReading(*encoder, reading, stack_.frames());
  }
}

void ThreadFeed::putReading(BatchEncoder& encoder, const ring::ReadingHead& reading,
                            std::span<const Frame> frames) {
  if (ring::kReadings[static_cast<std::size_t>(reading.what)].fact == 0 || requestNumber() != 0) {
    encoder.addReading({thread_->number(), context_.encoded(), context_.root().prefix(),
                        thread_->functions(), functionNumbers_, spanMayBeRenamed()},
                       requestNumber(), reading, frames);
  }
}

void ThreadFeed::unpack(std::string_view frames) {
  for (stack_.depth = 0; !frames.empty();) {
    const auto [function, line] = ring::takeFrame(frames);
    stack_.storage[stack_.depth++] = {FunctionId{function}, line};
  }
}

void ThreadFeed::applyCalls(CallTable::Entries entries, std::uint32_t generation,
                            BatchEncoder* encoder, const Pause& pause) {
  if (!pause.covers(service())) {
    calls_.deliver(
        encoder,
        {context_.encoded(), context_.root().prefix(), requestNumber(), spanMayBeRenamed()},
        entries, generation);
  }
}

// Those of a span that goes on, which may not make another call for hours.
void ThreadFeed::takeOpenCalls(BatchEncoder* encoder, const Pause& pause) {
  const auto isCurrent = [this] { return position_ == thread_->events().end(); };
  const auto use = [&](CallTable::Entries entries, std::uint32_t generation) {
    applyCalls(entries, generation, encoder, pause);
  };
  if (isCurrent()) {
    calls_.table().take(epoch_, use);
    if (thread_->busy()) {
      calls_.table().takeRepeatedErrors(isCurrent, use);
    }
  }
}

void ThreadFeed::enterEpoch(std::uint32_t epoch) {
  if (epoch != epoch_) {
    Epoch& ended = earlier_[epoch_ % earlier_.size()];
    ended.context = context_.encoded();
    ended.groupBytes = context_.encodedGroup().size();
    ended.number = std::exchange(epoch_, epoch);
  }
}

void ThreadFeed::renameEpochsOfSpan() {
  for (Epoch& epoch : earlier_) {
    if (static_cast<std::int32_t>(epoch.number - span_.epoch) >= 0) {
      epoch.context.resize(epoch.groupBytes);
      context_.appendRouteTo(epoch.context);
    }
  }
}

void ThreadFeed::setScript(std::string_view path) {
  if (context_.setScript(path)) {
    forgetFunctions();
  }
}

void ThreadFeed::forgetFunctions() {
  functionNumbers_.forget();
  calls_.forgetFunctions();
}

const std::string& ThreadFeed::contextOfEpoch(std::uint32_t epoch) {
  const Epoch& then = earlier_[epoch % earlier_.size()];
  return epoch != 0 && then.number == epoch ? then.context : context_.encoded();
}

Nanos ThreadFeed::intervalOfSpan() const {
  const Nanos watched = marks_.flags.watchInterval;
  return watched > 0ns ? std::min(watched, thread_->usualInterval()) : thread_->usualInterval();
}

// What a script does between its jobs is not expected to get a name.
bool ThreadFeed::spanMayBeRenamed() const {
  return !context_.method().empty() ||
         (thread_->expectsRoutes() && !spanIsNamed_ && (context_.hasRoute() || span_.epoch == 1));
}

std::uint64_t ThreadFeed::requestNumber() const {
  return context_.hasRoute() || spanMayBeRenamed() ? span_.number : 0;
}

void ThreadFeed::putSample(BatchEncoder* encoder, const Pause& pause, Ticks ticks) {
  ticks.weight = calibration_.weigh(ticks, stack_.frames());
  send(encoder, pause, ticks, stack_.frames());
}

void ThreadFeed::putRest(BatchEncoder* encoder, const Pause& pause, bool spanHasEnded) {
  for (const bool computing : {true, false}) {
    auto [ticks, frames] = calibration_.takeRest(computing, spanHasEnded);
    if (ticks.weight == 0ns) {
      continue;
    }
    Frame marker{};
    if (frames.empty()) {
      const std::unique_lock lock = thread_->notes().lockPatiently();
      marker.function = lock ? thread_->functions().idOf({.name = "[unsampled]"}) : marker.function;
      ticks.first = span_.time;
      ticks.epoch = epoch_;
      frames = {&marker, 1};
    }
    stack_.opcode = {};
    if (frames.front().function != FunctionId::kNone) {
      send(encoder, pause, ticks, frames);
    } else {
      thread_->lose(LossCause::kLateTick, ticks.weight);
    }
  }
}

void ThreadFeed::send(BatchEncoder* encoder, const Pause& pause, Ticks ticks,
                      std::span<const Frame> frames) {
  if (ticks.weight == 0ns || pause.covers(service()) || waitsForWork(ticks.state, frames)) {
    return;
  }
  if (encoder == nullptr) {
    drop(contextOfEpoch(ticks.epoch), ticks.weight, 0);
    return;
  }
  const bool mayBeRenamed = encoder->hasVersion2() && spanMayBeRenamed();
  // A request that has been reported can take no more samples.
  if (ticks.request != span_.number || !(context_.hasRoute() || mayBeRenamed)) {
    ticks.request = 0;
  }
  encoder->addSample({thread_->number(), contextOfEpoch(ticks.epoch), context_.root().prefix(),
                      thread_->functions(), functionNumbers_, mayBeRenamed && ticks.request != 0},
                     ticks, frames, stack_.opcode);
}

bool ThreadFeed::waitsForWork(ThreadState state, std::span<const Frame> frames) const {
  const char* name = thread_->idleFunction();
  return name != nullptr && state != ThreadState::kCpu && !frames.empty() &&
         thread_->functions().read(frames.front().function, {}).name == name;
}

bool ThreadFeed::notesAreOverdue() {
  NoteBook& book = thread_->notes();
  if (book.empty() && !thread_->isDozing()) {
    return false;
  }
  const std::unique_lock lock(book, std::try_to_lock);
  if (!lock) {
    return false;
  }
  const Instant now = Clock::now();
  thread_->noteDoze(now);
  return !book.empty() &&
         (book.crowded() || !thread_->busy() || now - book.notes().front().ticks.first > kOverdue);
}

void ThreadFeed::readOverdueNotes(BatchEncoder& encoder, const Pause& pause) {
  NoteBook& book = thread_->notes();
  const std::unique_lock lock = book.lockPatiently();
  // Notes of an epoch that began a moment ago have to wait until its events have been followed.
  if (!lock || book.empty() ||
      static_cast<std::int32_t>(book.notes().back().ticks.epoch - epoch_) > 0) {
    return;
  }
  StackReader& reader = freshForeignReader();
  for (const NoteBook::Note& note : book.notes()) {
    calibration_.expect(note.ticks);
  }
  calibration_.plan(intervalOfSpan());
  for (const NoteBook::Note& note : book.notes()) {
    reader.read(book.stackOf(note), thread_->functions(), stack_);
    if (stack_.complete()) {
      putSample(&encoder, pause, note.ticks);
    } else {
      thread_->loseTicks(LossCause::kBufferFull, note.ticks.weight);
    }
    if (note.ticks.heapBytes > 0 && note.ticks.request == span_.number &&
        !pause.covers(service())) {
      putReading(encoder, heapSizeOf(note.ticks), {});
    }
  }
  if (Ticks last = book.notes().back().ticks;
      thread_->isDozing() && last.state == ThreadState::kBlocked && stack_.complete()) {
    last.first = thread_->memory().head.dozingSince;
    checkpoints_.noteDoze(last, stack_.frames());
  }
  dozedLong_ = thread_->isDozing();
  book.clear();
}

// The collector is not told when the interpreter frees code, so it trusts no name twice.
StackReader& ThreadFeed::freshForeignReader() {
  StackReader& reader = thread_->interpreter().foreignReader();
  reader.forgetFunctions();
  reader.refresh();
  return reader;
}

ThreadReport ThreadFeed::report() {
  ThreadReport report;
  report.thread = thread_->number();
  report.idle = !thread_->busy();
  if (const std::unique_lock lock = thread_->notes().lockPatiently()) {
    report.memoryBytes = thread_->interpreter().heapBytes();
  }
  if (report.idle) {
    report.context = context_.encodedOutsideSpan();
    return report;
  }
  report.state = thread_->probe().current();
  report.context = context_.encoded();
  report.request = context_.hasRoute() ? span_.number : 0;
  report.requestId = marks_.id;
  report.method = context_.method();
  report.age = Clock::now() - span_.time;
  if (const std::unique_lock lock = thread_->notes().lockPatiently()) {
    freshForeignReader().read({}, thread_->functions(), stack_);
    report.idle = stack_.complete() && waitsForWork(report.state, stack_.frames());
    report.age = report.idle ? 0ns : report.age;
    for (const Frame& frame : stack_.frames().first(report.idle ? 0 : stack_.depth)) {
      report.frames.push_back(
          {encodeFunction(thread_->functions().read(frame.function, context_.root().prefix())),
           frame.line});
    }
  }
  return report;
}

}  // namespace hotframe::agent
