#include "agent/core/sampler.h"

#include <algorithm>
#include <mutex>

#include "agent/core/agent.h"
#include "proto/cut_text.h"

namespace hotframe::agent {
namespace {

constexpr std::size_t kMaxMethodBytes = 16;
constexpr std::size_t kMaxUriBytes = 8192;
// Sampling all allocations adds about a twentieth to PHP's work, in pieces too small to time.
constexpr Nanos::rep kWorkPerCostOfMemory = 20;

}  // namespace

Sampler::Sampler(std::shared_ptr<Agent> agent, std::unique_ptr<Interpreter> interpreter)
    : agent_(std::move(agent)),
      thread_(agent_->ticker().admit(std::move(interpreter))),
      reader_(thread_->interpreter().ownReader()) {}

Sampler::~Sampler() {
  if (busy_) {
    thread_->becomeIdle(Clock::now());
  }
  agent_->monitor().dismiss(*thread_);
}

void Sampler::startCpuTimer(bool withAddresses) {
  agent_->monitor().withoutTicker([&] { thread_->startCpuTimer(withAddresses); });
}

void Sampler::yieldCpuSignal() noexcept {
  agent_->monitor().withoutTicker([this] { thread_->yieldCpuSignal(); });
}

bool Sampler::isPaused() const noexcept { return agent_->ticker().interval() == Nanos{}; }

void Sampler::begin(const Grouping& grouping, const WebRequest& request) {
  setGrouping(grouping);
  setRequest(request);
  work_.labels.clear();
  work_.inJob = false;
  becomeBusy(!request.method.empty());
}

void Sampler::beginBeside(const Work& script, const LabelSet& labels, const WebRequest& request) {
  setGrouping(script.grouping);
  setScript(script.script);
  setRequest(request);
  work_.labels = work_.labelsOutsideJobs = labels;
  work_.inJob = true;
  becomeBusy(!request.method.empty());
}

void Sampler::setRequest(const WebRequest& request) {
  work_.method = cutText(request.method, kMaxMethodBytes);
  resetMarks(request.ids);
  work_.route = routeOf(request.uri);
  work_.routeWasOffered = false;
}

void Sampler::becomeScript() {
  if (!work_.inJob && !work_.route.name.empty()) {
    const Instant now = Clock::now();
    leaveUncounted();
    closeSpan(now, {});
    openOwnSpan(now, "", false);
  }
}

void Sampler::resume(const Work& work) {
  setGrouping(work.grouping);
  work_ = work;
  thread_->setIdleFunction(work.idleFunction);
  pending_ |= bit(EventType::kScript);
  becomeBusy(false);
}

void Sampler::setGrouping(const Grouping& grouping) {
  if (grouping != work_.grouping) {
    configuredLabels_ = parseLabels(grouping.labels);
    routeNamer_ = RouteNamer(grouping.routes, grouping.routeKeys);
    lastUri_.clear();
    routeOfLastUri_ = {};
    work_.grouping = grouping;
    pending_ |= bit(EventType::kGrouping);
  }
}

// The URI may hold secrets, so it never enters the ring.
const Route& Sampler::routeOf(std::string_view uri) {
  const std::size_t wanted = work_.grouping.routeKeys.empty() ? uri.find('?') : uri.npos;
  uri = cutText(uri.substr(0, wanted), kMaxUriBytes);
  if (uri != lastUri_) {
    Route route = uri.empty() ? Route() : routeNamer_.name(uri);
    lastUri_ = uri;
    routeOfLastUri_ = std::move(route);
  }
  return routeOfLastUri_;
}

void Sampler::becomeBusy(bool isRequest) {
  const Instant now = Clock::now();
  openSpan(now, isRequest);
  getBusy(now);
}

void Sampler::getBusy(Instant now) noexcept {
  if (std::exchange(busy_, true)) {
    return;
  }
  thread_->becomeBusy(now);
  if (agent_->monitor().claimSleepingCollector()) {
    agent_->ticker().wakeCollector();
  } else if (epoch_ == 1) {
    agent_->collector().tellDaemonSoon();  // of the ring
  }
}

void Sampler::end(Result result) noexcept {
  const Instant now = Clock::now();
  // Idle only once the last event is in, since the collector may then go to sleep.
  closeSpan(now, result);
  thread_->becomeIdle(now);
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
  openOwnSpan(now, route, true);
}

void Sampler::endJob(Result result) {
  if (std::exchange(work_.inJob, false)) {
    const Instant now = Clock::now();
    closeSpan(now, result);
    work_.labels = work_.labelsOutsideJobs;
    openOwnSpan(now, "", false);
  }
}

void Sampler::openOwnSpan(Instant now, std::string_view route, bool isRequest) {
  work_.method.clear();
  work_.routeWasOffered = false;
  resetMarks({});
  work_.route.name = cutText(route, wire::kMaxValueBytes);
  work_.route.source = route::Source::kProgram;
  openSpan(now, isRequest);
}

void Sampler::openSpan(Instant now, bool isRequest) noexcept {
  span_.number = agent_->nextSpanNumber();
  span_.time = now;
  earlier_ = {};
  if (calls_) {
    calls_->beginSpan();
  }
  if (errors_) {
    errors_->beginSpan();
  }
  decideOnWatch(now);
  openTurn(now, now, isRequest);
}

void Sampler::openTurn(Instant now, Instant since, bool isRequest) noexcept {
  span_.epoch = ++epoch_;
  span_.routeSource = static_cast<std::uint32_t>(work_.route.source);
  turnStart_ = now;
  thread_->openSpan(since);
  thread_->memory().head.request = isRequest ? span_.number : 0;

  pending_ &= ~(bit(EventType::kRoute) | bit(EventType::kMarks));
  if (!work_.traceId.empty() || work_.marks.keep != 0 || isWatched()) {
    pending_ |= bit(EventType::kMarks);
  }
  pending_ |=
      bit(EventType::kBegin) | (work_.labels.packed().empty() ? 0 : bit(EventType::kLabels));
  putPending();
  thread_->enter(span_.number, epoch_);
  agent_->ticker().setWatched(*thread_, isWatched());
  thread_->interpreter().onSpan();
}

Nanos Sampler::closeTurn(Instant now) noexcept {
  takeSamples();
  flushCalls();
  const std::optional<ring::SpanClocks> clocks = thread_->closeSpan(now);
  if (clocks && putPending()) {
    put(EventType::kSpanEnd, {bytesOf(*clocks)});
  }
  if (clocks && watchesMemory()) {
    thread_->addOwnCost(clocks->computed / kWorkPerCostOfMemory);
  }
  return clocks ? clocks->computed : now - turnStart_;
}

void Sampler::closeSpan(Instant now, Result result) noexcept {
  const Nanos cpu = earlier_.cpu + closeTurn(now);
  std::uint64_t& request = thread_->memory().head.request;
  if (request == 0) {
    return;
  }
  const Nanos wall = now - span_.time;
  result.peakMemory = std::max(result.peakMemory, earlier_.peakMemory);
  result.memoryGrowth += earlier_.memoryGrowth;
  // A job has no HTTP status.
  const std::uint32_t status = work_.method.empty() ? 0 : result.status;
  const ring::RequestOutcome outcome{
      span_.number,      span_.time, wall,           cpu,
      result.peakMemory, status,     result.outcome, result.memoryGrowth};
  if (!putPending() || !put(EventType::kRequestEnd, {bytesOf(outcome)})) {
    thread_->lose(LossCause::kBufferFull, Nanos{}, 1);
  }
  // Only now, or a process that died here would leave no trace of the request.
  std::atomic_ref(request).store(0, std::memory_order_release);
}

void Sampler::setScript(std::string_view path) {
  if (path != work_.script) {
    const bool isFirst = work_.script.empty();
    work_.script = path;
    pending_ |= bit(EventType::kScript);
    putPending();
    // So that its root is known even if the process dies in this request.
    if (isFirst) {
      agent_->collector().tellDaemonSoon();
    }
  }
}

void Sampler::setRoute(std::string_view route) { rename(route, false); }

void Sampler::rename(std::string_view route, bool offered) {
  work_.route.name = cutText(route, wire::kMaxValueBytes);
  work_.route.source = route::Source::kProgram;
  thread_->memory().head.request = span_.number;
  work_.routeWasOffered = offered;
  pending_ |= bit(EventType::kRoute);
  putPending();
  if (decideOnWatch(turnStart_)) {
    announceMarks();
  }
}

void Sampler::offerRoute(std::string_view route) {
  const Route& present = work_.route;
  const bool hasKeys = present.name.find('?') != std::string::npos;
  const bool unnamed = present.name.empty() || (present.source == route::Source::kPath && !hasKeys);
  if (work_.routeWasOffered ? route != present.name : unnamed) {
    rename(route, true);
  }
}

void Sampler::countAsRequest() {
  if (work_.route.name.empty()) {
    const std::string_view script = work_.script;
    offerRoute(script.empty() ? "php" : script.substr(script.rfind('/') + 1));
  }
}

bool Sampler::setLabel(std::string_view key, std::optional<std::string_view> value) {
  takeSamples();
  flushCalls();
  if (!work_.labels.set(key, value)) {
    return false;
  }
  announceLabels();
  return true;
}

void Sampler::setLabels(const LabelSet& labels) {
  if (labels.packed() != work_.labels.packed()) {
    takeSamples();
    flushCalls();
    work_.labels = labels;
    announceLabels();
  }
}

void Sampler::announceLabels() noexcept {
  ++epoch_;
  pending_ |= bit(EventType::kLabels);
  putPending();
  thread_->enter(span_.number, epoch_);
}

CallRecorder& Sampler::startCalls() {
  Outlet& outlet = *this;
  calls_ = std::make_unique<CallRecorder>(thread_->memory().calls, thread_->events(), outlet);
  return *calls_;
}

void Sampler::putFailure(const CallSite& site) {
  const auto alone = excludeReaders();
  if (!alone || !calls().isValid(site)) {
    return;
  }
  std::array<Frame, 3> frames;
  const std::size_t depth = ring::forEachFrame(site.stack, [&](auto index, auto id, auto line) {
    const ring::Function function = calls().names().read(FunctionId{id});
    frames[index] = {functionSink().idOf({static_cast<FunctionKind>(function.kind), function.name,
                                          function.className, function.file, function.firstLine}),
                     line};
  });
  putReading({ring::Reading::kFailure}, std::span(frames).first(depth));
}

void Sampler::flushCalls() noexcept {
  flushErrors();
  if (calls_) {
    calls_->flush();
  }
}

std::optional<std::uint32_t> Sampler::announcedEpoch() noexcept {
  return pending_ == 0 || putPending() ? std::optional(epoch_) : std::nullopt;
}

bool Sampler::putCalls(std::string_view entries, std::uint32_t generation) noexcept {
  return put(EventType::kCalls, {entries, bytesOf(generation)});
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
         (send(EventType::kGrouping, {g.service, configuredLabels_.packed(), g.root}) &&
          send(EventType::kScript, {work_.script}) &&
          send(EventType::kBegin,
               {bytesOf(span_), work_.method, work_.requestId, work_.route.name}) &&
          send(EventType::kRoute, {work_.route.name, work_.routeWasOffered ? "offered" : ""}) &&
          send(EventType::kLabels, {work_.labels.packed(), bytesOf(epoch_)}) &&
          send(EventType::kMarks, {bytesOf(work_.marks), work_.traceId, work_.spanId}));
}

bool Sampler::put(EventType type, std::initializer_list<std::string_view> parts) noexcept {
  EventRing& events = thread_->events();
  const EventRing::Position position = events.end();
  const bool fitted = events.put(type, parts);
  if (fitted && type == EventType::kBegin) {
    begin_ = position;
  } else if (fitted && type == EventType::kRoute) {
    // The words of a path may be personal, and the daemon can read the ring.
    events.blankLastPart(begin_);
  }
  // Without a daemon the ring stays more than half full, and the collector has to make room.
  bytesSinceCall_ += ring::sizeOfEvent(parts);
  if (bytesSinceCall_ > ring::kRingBytes / 16 && events.halfFull()) {
    bytesSinceCall_ = 0;
    agent_->ticker().wakeCollector();
  }
  return fitted;
}

void Sampler::wake() noexcept {
  thread_->wake();
  if (agent_->monitor().claimSleepingCollector()) {
    agent_->ticker().wakeCollector();
  }
}

void Sampler::readNotes() noexcept {
  NoteBook& book = thread_->notes();
  const Instant start = Clock::now();
  const std::unique_lock lock(book, std::try_to_lock);
  if (!lock) {
    return;
  }
  FunctionSink& functions = functionSink();
  reader_.refresh();
  for (const NoteBook::Note& note : book.notes()) {
    bool taken = putPending();
    if (taken) {
      reader_.read(book.stackOf(note), functions, stack_);
      taken = putSample(note.ticks);
    }
    if (!taken) {
      thread_->loseTicks(LossCause::kBufferFull, note.ticks.weight);
    } else if (note.ticks.heapBytes > 0 && note.ticks.request == span_.number) {
      putReading(heapSizeOf(note.ticks), {});
    }
  }
  book.clear();
  thread_->addOwnCost(Clock::now() - start);
}

std::span<const Frame> Sampler::liveFrames(const FunctionText* marker) noexcept {
  FunctionSink& functions = functionSink();
  reader_.refresh();
  reader_.read({}, functions, stack_);
  if (marker != nullptr) {
    // A full stack gives up its leaf.
    if (stack_.depth < stack_.storage.size()) {
      std::shift_right(stack_.storage.begin(), stack_.storage.begin() + ++stack_.depth, 1);
    }
    stack_.storage.front() = {functions.idOf(*marker), 0};
  }
  return stack_.frames();
}

void Sampler::putReading(ring::ReadingHead reading, std::span<const Frame> frames,
                         std::optional<std::string_view> route) noexcept {
  reading.time = reading.time != Instant{} ? reading.time : Clock::now();
  reading.hasOwnRoute = route ? 1 : 0;
  if (std::ranges::count(frames, FunctionId::kNone, &Frame::function) > 0 || !putPending() ||
      !put(EventType::kReading,
           {bytesOf(reading), pack(frames, packedFrames_), route.value_or("")})) {
    loseReading(reading);
  }
  if (!busy_ && agent_->monitor().claimSleepingCollector()) {
    agent_->ticker().wakeCollector();
  }
}

bool Sampler::putSample(const Ticks& ticks) noexcept {
  return stack_.complete() && put(EventType::kSample, {bytesOf(headOf(ticks)), stack_.opcode,
                                                       pack(stack_.frames(), packedFrames_)});
}

FunctionSink& Sampler::functionSink() noexcept {
  FunctionCatalog& functions = thread_->functions();
  if (std::exchange(catalogClearings_, functions.timesCleared()) != functions.timesCleared()) {
    reader_.forgetFunctions();
  }
  if (functions.crowded()) {
    agent_->ticker().wakeCollector();
  }
  return functions;
}

}  // namespace hotframe::agent
