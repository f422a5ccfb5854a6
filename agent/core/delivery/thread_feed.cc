#include "agent/core/delivery/thread_feed.h"

#include <algorithm>
#include <mutex>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// Below the half at which a thread has the collector woken, so that it can do so again.
constexpr std::size_t kBacklogBytes = EventRing::kBytes * 3 / 8;
// A thread that has not answered for this long is in a call, or in code without interrupt checks.
constexpr Nanos kOverdue = 200ms;

}  // namespace

bool ThreadFeed::hasBacklog() const {
  return thread_->events().oldest() != thread_->events().end() || !thread_->notes().empty() ||
         thread_->hasLosses();
}

void ThreadFeed::deliver(BatchEncoder& encoder, const Pause& pause, Nanos holdBack) {
  const bool overdue = notesAreOverdue();
  const EventRing::Position end = thread_->events().end();
  follow(end, &encoder, pause, overdue ? 0ns : holdBack);
  if (end - thread_->events().oldest() > kBacklogBytes) {
    follow(end, &encoder, pause, 0ns);
  }
  if (overdue) {
    readOverdueNotes(encoder, pause);
  }
  if (spanIsOpen_ && !span_.resumed && context_.hasRoute() && thread_->busy() &&
      !pause.covers(service())) {
    thread_->setKnownAsRunning(span_.number);
    encoder.addRequest(context_.encoded(),
                       {span_.number, span_.time, Clock::now() - span_.time, 0ns, 0, 0}, method_,
                       requestId_, false);
  }
  for (const LossCause cause : kLossCauses) {
    const auto [weight, requests] = thread_->takeLoss(cause);
    if (weight > 0ns || requests > 0) {
      encoder.addLoss(context_.encodedOutsideSpan(), cause, weight, requests);
    }
  }
}

void ThreadFeed::shed(const Pause& pause) {
  const EventRing::Position end = thread_->events().end();
  follow(end - std::min<EventRing::Position>(end, kBacklogBytes), nullptr, pause, 0ns);
}

void ThreadFeed::bequeathLosses(const ThreadFeed& heir, const Pause& pause) {
  follow(thread_->events().end(), nullptr, pause, 0ns);
  for (const LossCause cause : kLossCauses) {
    const auto [weight, requests] = thread_->takeLoss(cause);
    heir.thread().lose(cause, weight, requests);
  }
}

void ThreadFeed::follow(EventRing::Position end, BatchEncoder* encoder, const Pause& pause,
                        Nanos holdBack) {
  EventRing& events = thread_->events();
  lookAhead(events.oldest());  // in the span that was left unfinished
  for (EventRing::Position position = events.oldest(); position < end;) {
    const EventRing::Event event = events.at(position);
    if (event.type == EventType::kBegin) {
      span_ = fromBytes<SpanStart>(event.parts[0]);
      enterEpoch(span_.epoch);
      method_ = event.parts[1];
      requestId_ = event.parts[3];
      context_.startSpan(event.parts[2]);
      spanIsOpen_ = lookAhead(event.next) || Clock::now() - span_.time >= holdBack;
      if (!spanIsOpen_) {
        return;
      }
    }
    apply(event, encoder, pause);
    position = event.next;
    events.releaseUpTo(position);
  }
}

// The script and the route hold for the whole span, though they are learnt along the way.
// Returns whether the span is over.
bool ThreadFeed::lookAhead(EventRing::Position from) {
  const EventRing& events = thread_->events();
  for (const EventRing::Position end = events.end(); from < end;) {
    const EventRing::Event event = events.at(from);
    switch (event.type) {
      case EventType::kRoute:
        context_.setRoute({std::string(event.parts[0])});
        renameEpochsOfSpan();
        break;
      case EventType::kScript:
        setScript(event.parts[0]);
        break;
      case EventType::kRequestEnd:
        context_.setStatus(fromBytes<RequestOutcome>(event.parts[0]).status);
        renameEpochsOfSpan();
        return true;
      case EventType::kGrouping:
      case EventType::kBegin:
        return true;
      default:
        break;
    }
    from = event.next;
  }
  return false;
}

void ThreadFeed::apply(const EventRing::Event& event, BatchEncoder* encoder, const Pause& pause) {
  const auto& part = event.parts;
  switch (event.type) {
    case EventType::kGrouping:
      if (context_.setGrouping({std::string(part[0]), std::string(part[1]), std::string(part[2]),
                                std::string(part[3]), std::string(part[4])})) {
        functions_.forgetWireNumbers();
      }
      break;
    case EventType::kScript:
      setScript(part[0]);
      break;
    case EventType::kBegin:
    case EventType::kRoute:
      break;
    case EventType::kLabels:
      enterEpoch(fromBytes<std::uint32_t>(part[1]));
      context_.setLabels(part[0]);
      break;
    case EventType::kFunction: {
      const auto head = fromBytes<FunctionHead>(part[0]);
      if (functions_.idOf({head.kind, part[1], part[2], part[3], head.firstLine}) ==
          FunctionId::kNone) {
        // The event stays for another try, or every later id would name the wrong function.
        throw std::bad_alloc();
      }
      break;
    }
    case EventType::kForgetFunctions:
      functions_.clear();
      break;
    case EventType::kSample: {
      const auto head = fromBytes<SampleHead>(part[0]);
      if (pause.covers(service())) {
        break;
      }
      if (encoder == nullptr) {
        thread_->lose(LossCause::kNoDaemon, head.ticks.weight);
        break;
      }
      std::memcpy(stack_.storage.data(), part[1].data(), part[1].size());
      stack_.depth = part[1].size() / sizeof(Frame);
      stack_.opcode = head.opcode;
      putSample(*encoder, functions_, head.ticks);
      break;
    }
    case EventType::kRequestEnd:
      spanIsOpen_ = false;
      if (pause.covers(service())) {
        break;
      }
      if (encoder == nullptr) {
        thread_->lose(LossCause::kNoDaemon, 0ns, 1);
        break;
      }
      encoder->addRequest(context_.encoded(), fromBytes<RequestOutcome>(part[0]), method_,
                          requestId_);
      break;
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
    functions_.forgetWireNumbers();
  }
}

void ThreadFeed::putSample(BatchEncoder& encoder, FunctionCatalog& functions, Ticks ticks) {
  // A request that has been reported can take no more samples.
  if (ticks.request != span_.number || !context_.hasRoute()) {
    ticks.request = 0;
  }
  const Epoch& then = earlier_[ticks.epoch % earlier_.size()];
  const bool late = ticks.epoch != 0 && then.number == ticks.epoch;
  encoder.addSample(
      {thread_->number(), late ? then.context : context_.encoded(), context_.root(), functions},
      ticks, stack_.frames(), stack_.opcode);
}

bool ThreadFeed::notesAreOverdue() {
  NoteBook& book = thread_->notes();
  if (book.empty()) {
    return false;
  }
  const std::unique_lock lock(book, std::try_to_lock);
  return lock && !book.empty() &&
         (book.crowded() || !thread_->busy() ||
          Clock::now() - book.notes().front().ticks.first > kOverdue);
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
    if (pause.covers(service())) {
      break;
    }
    reader.read(book.stackOf(note), foreignFunctions_, stack_);
    if (stack_.complete()) {
      putSample(encoder, foreignFunctions_, note.ticks);
    } else {
      thread_->lose(LossCause::kBufferFull, note.ticks.weight);
    }
  }
  book.clear();
}

// The collector is not told when the interpreter frees code, so it trusts no name twice.
StackReader& ThreadFeed::freshForeignReader() {
  StackReader& reader = thread_->interpreter().foreignReader();
  foreignFunctions_.clear();
  reader.forgetFunctions();
  reader.refresh();
  return reader;
}

ThreadReport ThreadFeed::report() {
  ThreadReport report;
  report.thread = thread_->number();
  report.idle = !thread_->busy();
  if (report.idle) {
    report.context = context_.encodedOutsideSpan();
    return report;
  }
  report.state = thread_->probe().current();
  report.context = context_.encoded();
  report.request = context_.hasRoute() ? span_.number : 0;
  report.requestId = requestId_;
  report.method = method_;
  report.age = Clock::now() - span_.time;
  if (const std::unique_lock lock = thread_->notes().lockPatiently()) {
    freshForeignReader().read({}, foreignFunctions_, stack_);
    for (const Frame& frame : stack_.frames()) {
      report.frames.push_back(
          {encodeFunction(foreignFunctions_.text(frame.function), context_.root()), frame.line});
    }
  }
  return report;
}

}  // namespace hotframe::agent
