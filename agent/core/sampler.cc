#include "agent/core/sampler.h"

#include <algorithm>
#include <mutex>

#include "agent/core/agent.h"
#include "proto/cut_text.h"

namespace hotframe::agent {
namespace {

constexpr std::size_t kMaxMethodBytes = 16;
constexpr std::size_t kMaxUriBytes = 8192;
// Reading the CPU clock is a system call, and a quarter of all that the agent adds to a request.
constexpr Nanos kTooShortToWait = std::chrono::microseconds(50);

constexpr unsigned bit(EventType type) { return 1U << static_cast<unsigned>(type); }

Nanos threadCpuTime() { return readClock(CLOCK_THREAD_CPUTIME_ID); }

}  // namespace

Sampler::Sampler(std::shared_ptr<Agent> agent, std::unique_ptr<Interpreter> interpreter)
    : agent_(std::move(agent)),
      thread_(agent_->monitor().admit(std::move(interpreter))),
      reader_(thread_->interpreter().ownReader()) {}

Sampler::~Sampler() {
  if (busy_) {
    const Instant now = Clock::now();
    thread_->becomeIdle(now);
    agent_->ticker().threadBecameIdle(now, false);
  }
  agent_->monitor().dismiss(*thread_, agent_->ticker().arrears());
}

void Sampler::startNativeSamples() {
  agent_->monitor().withoutTicker([this] { thread_->startCpuTimer(agent_->ticker().interval()); });
}

void Sampler::begin(const Grouping& grouping, const WebRequest& request) {
  if (grouping != work_.grouping) {
    work_.grouping = grouping;
    pending_ |= bit(EventType::kGrouping);
  }
  work_.labels.clear();
  work_.inJob = false;

  const Instant now = Clock::now();
  openSpan(now, request);
  busy_ = true;
  trafficIsSparse_ =
      now - thread_->lastBusy() > std::max(agent_->ticker().interval(), Ticker::kSteadyGap);
  thread_->becomeBusy(now);
  agent_->ticker().threadBecameBusy();
  if (agent_->monitor().claimSleepingCollector()) {
    agent_->ticker().wakeCollector();
  }
}

void Sampler::end(Result result) noexcept {
  const Instant now = Clock::now();
  // Idle only once the last event is in, since the collector may then go to sleep.
  closeSpan(now, result);
  thread_->becomeIdle(now);
  agent_->ticker().threadBecameIdle(now, trafficIsSparse_);
  busy_ = false;
}

void Sampler::beginJob(std::string_view route, Result previous) {
  const Instant now = Clock::now();
  closeSpan(now, previous);
  if (std::exchange(work_.inJob, true)) {
    work_.labels = work_.labelsOutsideJobs;
  } else {
    work_.labelsOutsideJobs = work_.labels;
  }
  openSpan(now, {});
  setRoute(route);
}

void Sampler::endJob(Result result) {
  if (std::exchange(work_.inJob, false)) {
    const Instant now = Clock::now();
    closeSpan(now, result);
    work_.labels = work_.labelsOutsideJobs;
    openSpan(now, {});
  }
}

void Sampler::resume(const Work& work) {
  begin(work.grouping, {work.method, work.uri, work.requestId, true});
  work_ = work;
  pending_ |= bit(EventType::kScript) | bit(EventType::kLabels) |
              (work.route.empty() ? 0 : bit(EventType::kRoute));
  putPending();
}

void Sampler::openSpan(Instant now, const WebRequest& request) {
  work_.method = cutText(request.method, kMaxMethodBytes);
  const std::size_t wanted =
      work_.grouping.routeKeys.empty() ? request.uri.find('?') : std::string_view::npos;
  work_.uri = cutText(request.uri.substr(0, wanted), kMaxUriBytes);
  work_.requestId = cutText(request.id, wire::kMaxValueBytes);
  work_.route.clear();
  span_ = {agent_->nextSpanNumber(), now, ++epoch_, request.resumed};
  cpuAtStart_ = threadCpuTime();
  isRequest_ = !request.method.empty() && !request.resumed;

  pending_ |=
      bit(EventType::kBegin) | (work_.labels.packed().empty() ? 0 : bit(EventType::kLabels));
  putPending();
  thread_->enter(span_.number, epoch_);
}

void Sampler::closeSpan(Instant now, Result result) noexcept {
  takeSamples();
  if (!isRequest_) {
    return;
  }
  const Nanos wall = now - span_.time;
  const Nanos cpu = wall < kTooShortToWait ? wall : std::min(threadCpuTime() - cpuAtStart_, wall);
  // A job has no HTTP status.
  const std::uint32_t status = work_.method.empty() ? 0 : result.status;
  const RequestOutcome outcome{span_.number, span_.time, wall, cpu, result.peakMemory, status};
  if (!putPending() || !put(EventType::kRequestEnd, {bytesOf(outcome)})) {
    thread_->lose(LossCause::kBufferFull, Nanos{}, 1);
  }
  // If the process died before the next delivery, the daemon would take the request for killed.
  if (thread_->isKnownAsRunning(span_.number)) {
    agent_->ticker().wakeCollector();
  }
}

void Sampler::setScript(std::string_view path) {
  if (path != work_.script) {
    work_.script = path;
    pending_ |= bit(EventType::kScript);
    putPending();
  }
}

void Sampler::setRoute(std::string_view route) {
  work_.route = cutText(route, wire::kMaxValueBytes);
  isRequest_ = true;
  pending_ |= bit(EventType::kRoute);
  putPending();
}

bool Sampler::setLabel(std::string_view key, std::optional<std::string_view> value) {
  takeSamples();
  if (!work_.labels.set(key, value)) {
    return false;
  }
  ++epoch_;
  pending_ |= bit(EventType::kLabels);
  putPending();
  thread_->enter(span_.number, epoch_);
  return true;
}

bool Sampler::putPending() noexcept {
  const auto send = [this](EventType type, std::initializer_list<std::string_view> parts) {
    if ((pending_ & bit(type)) != 0 && put(type, parts)) {
      pending_ &= ~bit(type);
    }
    return (pending_ & bit(type)) == 0;
  };
  const Grouping& g = work_.grouping;
  return pending_ == 0 ||
         (send(EventType::kGrouping, {g.service, g.labels, g.root, g.routes, g.routeKeys}) &&
          send(EventType::kScript, {work_.script}) &&
          send(EventType::kBegin, {bytesOf(span_), work_.method, work_.uri, work_.requestId}) &&
          send(EventType::kRoute, {work_.route}) &&
          send(EventType::kLabels, {work_.labels.packed(), bytesOf(epoch_)}));
}

bool Sampler::put(EventType type, std::initializer_list<std::string_view> parts) noexcept {
  EventRing& events = thread_->events();
  const bool fitted = events.put(type, parts);
  const bool halfFull = events.halfFull();
  if (!std::exchange(collectorCalled_, halfFull && fitted) && halfFull) {
    agent_->ticker().wakeCollector();
  }
  return fitted;
}

void Sampler::readNotes() noexcept {
  NoteBook& book = thread_->notes();
  const Instant start = Clock::now();
  const std::unique_lock lock(book, std::try_to_lock);
  if (!lock) {
    return;
  }
  reader_.refresh();
  for (const NoteBook::Note& note : book.notes()) {
    bool taken = putPending() && makeRoomForFunctions();
    if (taken) {
      reader_.read(book.stackOf(note), *this, stack_);
      taken = putSample(note.ticks);
    }
    if (!taken) {
      thread_->lose(LossCause::kBufferFull, note.ticks.weight);
    }
  }
  book.clear();
  thread_->addOwnCost(Clock::now() - start);
}

bool Sampler::putSample(const Ticks& ticks) noexcept {
  const std::span<const Frame> frames = stack_.frames();
  const SampleHead head{ticks, stack_.opcode};
  return stack_.complete() &&
         put(EventType::kSample,
             {bytesOf(head), {reinterpret_cast<const char*>(frames.data()), frames.size_bytes()}});
}

bool Sampler::makeRoomForFunctions() noexcept {
  if (!functions_.needsClearing()) {
    return true;
  }
  if (!put(EventType::kForgetFunctions, {})) {
    return false;
  }
  functions_.clear();
  reader_.forgetFunctions();
  return true;
}

FunctionId Sampler::idOf(const FunctionText& function) noexcept {
  const FunctionDigest digest = FunctionDigest::of(function);
  if (const FunctionId known = functions_.find(digest); known != FunctionId::kNone) {
    return known;
  }
  const FunctionHead head{function.kind, function.firstLine};
  if (!put(EventType::kFunction,
           {bytesOf(head), function.name, function.className, function.file})) {
    return FunctionId::kNone;
  }
  return functions_.add(digest,
                        function.name.size() + function.className.size() + function.file.size());
}

}  // namespace hotframe::agent
