#include "daemon/ingest/session/ring_replay.h"

#include <map>
#include <unordered_map>

#include "daemon/ingest/session/wire_checks.h"
#include "proto/cut_text.h"

namespace hotframe {
namespace {

using ring::EventType;
using ring::fromBytes;

// It wraps where the ring lies, and the batch's checks then refuse the result.
std::int64_t nanosBetween(ring::Instant from, ring::Instant to) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(to.time_since_epoch().count()) -
                                   static_cast<std::uint64_t>(from.time_since_epoch().count()));
}

}  // namespace

class RingReplay::Thread {
 public:
  Thread(RingReplay& replay, std::uint32_t number, const RingCopy& copy)
      : replay_(replay), number_(number), copy_(copy) {}

  void run() {
    const ring::Checkpoint& checkpoint = copy_.checkpoint;
    requireAtMost(checkpoint.stateBytes, checkpoint.state.size(), "bytes in a checkpoint");
    std::string_view state(checkpoint.state.data(), checkpoint.stateBytes);
    while (const auto event = ring::readEvent(state)) {
      follow(*event);
      doze_ = event->type == EventType::kSample ? event : doze_;
      state.remove_prefix(event->whole.size());
    }
    for (auto position = checkpoint.position; position < copy_.head.end;) {
      const auto event = ring::readEvent(std::string_view(copy_.events)
                                             .substr(position % ring::kRingBytes)
                                             .substr(0, copy_.head.end - position));
      require(event.has_value(), "an event in a ring is cut off");
      follow(*event);
      if (event->type == EventType::kSample) {
        addSample(*event, fromBytes<ring::SampleHead>(event->parts[0]));
      } else if (event->type == EventType::kReading) {
        addReading(*event);
      } else if (event->type == EventType::kCalls) {
        addCalls(event->parts[0], fromBytes<std::uint32_t>(event->parts[1]));
      } else if (event->type == EventType::kRequestEnd) {
        addRequest(fromBytes<ring::RequestOutcome>(event->parts[0]));
      }
      position += event->whole.size();
    }
    addDoze();
    addOpenCalls();
    addWhatWasUnfinished();
    addLostReadings();
    finishBatch();
  }

 private:
  // What a context is made of.
  struct Place {
    std::string_view script;
    std::string_view labels;
    std::string_view route;
    std::string_view method;
    std::uint32_t routeSource = wire::ROUTE_SOURCE_PROGRAM;
    std::array<std::string_view, ring::kMaxParts> grouping;
  };

  void follow(const ring::Event& event) {
    const auto& part = event.parts;
    switch (event.type) {
      case EventType::kRoot:
        root_ = part;
        break;
      case EventType::kGrouping:
        place_.grouping = part;
        break;
      case EventType::kScript:
        place_.script = part[0];
        break;
      case EventType::kBegin:
        earlier_ = place_;
        earlierSpan_ = std::exchange(span_, fromBytes<ring::SpanStart>(part[0])).number;
        spanHasEnded_ = false;
        place_.method = part[1];
        requestId_ = part[2];
        marks_ = {};
        place_.labels = {};
        place_.route = part[3];
        place_.routeSource = span_.routeSource;
        break;
      case EventType::kRoute:
        place_.route = part[0];
        place_.routeSource = wire::ROUTE_SOURCE_PROGRAM;
        break;
      case EventType::kLabels:
        place_.labels = part[0];
        break;
      case EventType::kMarks:
        marks_ = part;
        break;
      case EventType::kRequestEnd:
        spanHasEnded_ = true;
        break;
      default:
        break;
    }
  }

  // Only the collector can look for a root, so a script that is outside the last one has none.
  bool hasRoot(const Place& place) const {
    const auto& [prefix, release, script, service] = root_;
    return !prefix.empty() &&
           (place.script.empty() || place.script == script || place.script.starts_with(prefix));
  }

  std::uint32_t contextNumber(const Place& place) {
    const auto& [prefix, release, script, lastService] = root_;
    std::string_view service = place.grouping[0];
    if (service.empty()) {
      service =
          place.script.empty() ? lastService : place.script.substr(place.script.rfind('/') + 1);
    }
    wire::Context context;
    context.set_service(std::string(cutText(service, wire::kMaxValueBytes)));
    context.set_route(std::string(place.route));
    context.set_method(std::string(place.method));
    context.set_route_source(static_cast<wire::RouteSource>(place.routeSource & 0xff));
    // Of two with one key, the later counts.
    const auto addLabel = [&](std::string_view key, std::string_view value) {
      requireAtMost(context.labels_size() + 1, wire::kMaxLabels, "labels");
      wire::Label& label = *context.add_labels();
      label.set_key(std::string(key));
      label.set_value(std::string(value));
    };
    if (hasRoot(place)) {
      addLabel("release", release);
    }
    for (std::string_view packed : {place.grouping[1], place.labels}) {
      while (!packed.empty()) {
        std::apply(addLabel, ring::takeLabel(packed));
      }
    }
    const auto [entry, isNew] =
        contexts_.try_emplace(context.SerializeAsString(), contexts_.size() + 1);
    replay_.spend(entry->first.size() + place.script.size());
    if (isNew) {
      batchBytes_ += entry->first.size();
      *batch_.add_contexts() = std::move(context);
    }
    return entry->second;
  }

  std::uint32_t functionNumber(std::uint32_t list, std::uint16_t id, bool relative) {
    const auto [entry, isNew] =
        functions_.try_emplace(list << 17 | id << 1 | (relative ? 1 : 0), functions_.size() + 1);
    if (isNew) {
      const auto& [entries, texts] = copy_.functions[list];
      auto read = ring::readFunction(entries, texts, id, relative ? root_[0] : "");
      if (!read) {
        throw ProtocolError("a function is not in its ring");
      }
      wire::Function& function = *batch_.add_functions();
      function.set_name(std::move(read->name));
      function.set_class_name(std::move(read->className));
      function.set_file(std::move(read->file));
      function.set_first_line(read->firstLine);
      function.set_kind(static_cast<wire::FunctionKind>(read->kind));
      batchBytes_ += function.ByteSizeLong();
      replay_.spend(function.ByteSizeLong());
    }
    return entry->second;
  }

  std::uint32_t stackNumber(std::string_view packed, bool relative, std::uint32_t list = 0) {
    std::vector<std::pair<std::uint16_t, std::uint32_t>> frames;
    while (!packed.empty()) {
      frames.push_back(ring::takeFrame(packed));
    }
    requireAtMost(frames.size(), wire::kMaxStackDepth, "frames in a stack");
    replay_.spend(frames.size() * sizeof(Frame));
    batch_.add_branches(0);
    batch_.add_branches(static_cast<std::uint32_t>(frames.size()));
    std::ranges::reverse(frames);
    for (const auto& [function, line] : frames) {
      batch_.add_branches(functionNumber(list, function, relative));
      batch_.add_branches(line);
    }
    return nodes_ += static_cast<std::uint32_t>(frames.size());
  }

  std::uint32_t opcodeNumber(std::string_view opcode) {
    if (opcode.empty()) {
      return 0;
    }
    const auto [entry, isNew] = opcodes_.try_emplace(opcode, opcodes_.size() + 1);
    if (isNew) {
      batch_.add_opcodes(std::string(opcode));
    }
    return entry->second;
  }

  void addSample(const ring::Event& event, const ring::SampleHead& head) {
    makeRoom();
    // A note that the ticker held at a change of span comes after the change.
    const Place& place = head.span == earlierSpan_ ? earlier_ : place_;
    wire::Sample& sample = *batch_.add_samples();
    sample.set_offset_us(nanosBetween(base_, head.first) / 1000);
    sample.set_weight_ns(head.weight.count());
    sample.set_ticks(head.ticks);
    sample.set_state(static_cast<wire::ThreadState>(head.state & 0xff));
    sample.set_stack(stackNumber(event.parts[2], hasRoot(place)));
    sample.set_opcode(opcodeNumber(event.parts[1]));
    sample.set_context(contextNumber(place));
    sample.set_request(head.span == span_.number ? head.span : 0);
    sample.set_may_be_renamed(true);
    sample.set_thread(number_);
    sample.set_native_address(head.address);
  }

  wire::Measured& startMeasured(const ring::ReadingRow& row) {
    wire::Measured& measured = *batch_.add_measured();
    measured.set_name(std::string(row.measure));
    measured.set_unit(static_cast<wire::Unit>(row.unit));
    measured.set_fact(static_cast<wire::Fact>(row.fact));
    measured.set_level_seconds(row.isLevel ? 1 : 0);
    return measured;
  }

  void addLostReadings() {
    for (int cause = 0; const auto& amounts : copy_.head.lostReadings) {
      for (std::size_t what = 0; what < amounts.size(); ++what) {
        if (amounts[what] != 0) {
          wire::Measured& measured = startMeasured(ring::kReadings[what]);
          measured.set_lost(amounts[what]);
          measured.set_lost_cause(static_cast<wire::LossCause>(cause));
        }
      }
      ++cause;
    }
  }

  void addReading(const ring::Event& event) {
    makeRoom();
    const auto head = fromBytes<ring::ReadingHead>(event.parts[0]);
    require(indexOf(head.what) < ring::kReadings.size(), "a reading in a ring is of nothing");
    wire::Measured& measured = startMeasured(ring::kReadings[indexOf(head.what)]);
    measured.set_level_seconds(static_cast<std::uint32_t>(head.levelSeconds));
    wire::Sample& sample = *measured.add_samples();
    sample.set_offset_us(nanosBetween(base_, head.time) / 1000);
    sample.set_weight_ns(head.amount);
    sample.set_ticks(head.count);
    sample.set_stack(event.parts[1].empty() ? 0 : stackNumber(event.parts[1], hasRoot(place_)));
    if (head.hasOwnRoute != 0) {
      Place own = outsideSpans();
      own.route = event.parts[2];
      sample.set_context(contextNumber(own));
      return;
    }
    sample.set_context(contextNumber(place_));
    sample.set_request(span_.number);
    sample.set_may_be_renamed(true);
  }

  wire::Calls& startCalls(const Place& place, ring::Instant first) {
    wire::Calls& calls = *batch_.add_calls();
    calls.set_context(contextNumber(place));
    calls.set_offset_us(nanosBetween(base_, first) / 1000);
    return calls;
  }

  void addCall(const ring::CallEntry& entry, std::uint32_t generation) {
    makeRoom();
    std::array<char, 3 * ring::kMaxFrameBytes> packed{};
    char* end = packed.data();
    ring::forEachFrame(entry.stack, [&](std::size_t, std::uint16_t function, std::uint32_t line) {
      end = ring::writeFrame(function, line, end);
    });
    const auto stack = stackNumber({packed.data(), end}, hasRoot(place_), 1 + generation % 2);
    wire::Calls& calls = startCalls(place_, entry.first);
    calls.set_request(span_.number);
    calls.set_may_be_renamed(true);
    if (entry.role == ring::CallRole::kLoop) {
      calls.add_loops(stack);
      return;
    }
    const std::array<std::uint64_t, 5> numbers{stack, entry.calls, entry.failed, 0,
                                               static_cast<std::uint64_t>(entry.time.count())};
    (entry.role == ring::CallRole::kRun ? calls.mutable_runs() : calls.mutable_sums())
        ->Add(numbers.begin(), numbers.end());
  }

  void addCalls(std::string_view entries, std::uint32_t generation) {
    for (; entries.size() >= sizeof(ring::CallEntry);
         entries.remove_prefix(sizeof(ring::CallEntry))) {
      addCall(fromBytes<ring::CallEntry>(entries), generation);
    }
  }

  void addOpenCalls() {
    const ring::OpenCalls& open = copy_.calls;
    requireAtMost(open.count, open.entries.size(), "open calls in a ring");
    if (open.voidAfter == 0 || open.voidAfter == copy_.head.end) {
      for (const ring::CallEntry& entry : std::span(open.entries).first(open.count)) {
        addCall(entry, open.generation);
      }
    }
    for (const ring::RepeatedErrors& errors : open.errors) {
      if (errors.count != errors.taken) {
        addCall({errors.stack, ring::CallRole::kSum, base_, {}, errors.count - errors.taken, 0},
                errors.generation);
      }
    }
    if (ring::CallEntry running = open.running; running.first != ring::Instant{}) {
      running.time = ring::Nanos(nanosBetween(running.first, std::max(base_, running.first)));
      addCall(running, open.generation);
    }
    for (std::uint32_t kind = 0; kind < open.unnamed.size(); ++kind) {
      addUnnamedCalls(kind, open.unnamed[kind]);
    }
  }

  void addUnnamedCalls(std::uint32_t kind, const ring::CallTotals& totals) {
    if (totals.calls == 0 && totals.failed == 0 && totals.time == 0) {
      return;
    }
    makeRoom();
    wire::Function& marker = *batch_.add_functions();
    marker.set_name(std::string(kOtherCalls[kind]));
    marker.set_kind(wire::FUNCTION_KIND_MARKER);
    // Under a key that no function of the ring has.
    const auto [function, isNew] = functions_.try_emplace(~kind, functions_.size() + 1);
    for (const std::uint32_t number : {0U, 1U, function->second, 0U}) {
      batch_.add_branches(number);
    }
    const std::array<std::uint64_t, 5> numbers{++nodes_, totals.calls, totals.failed, 0,
                                               static_cast<std::uint64_t>(totals.time)};
    startCalls(outsideSpans(), base_).mutable_sums()->Add(numbers.begin(), numbers.end());
  }

  Place outsideSpans() const { return {.script = place_.script, .grouping = place_.grouping}; }

  void addRequest(const ring::RequestOutcome& outcome) {
    makeRoom();
    wire::Request& request = *batch_.add_requests();
    request.set_number(outcome.number);
    request.set_context(contextNumber(place_));
    request.set_start_offset_us(nanosBetween(base_, outcome.start) / 1000);
    request.set_wall_ns(outcome.wall.count());
    request.set_cpu_ns(outcome.cpu.count());
    request.set_peak_memory_bytes(outcome.peakMemory);
    request.set_method(std::string(place_.method));
    request.set_status(outcome.status);
    request.set_outcome(static_cast<wire::Outcome>(outcomeNumbered(indexOf(outcome.outcome))));
    request.set_memory_growth_bytes(outcome.memoryGrowth);
    request.set_id(std::string(requestId_));
    const auto flags = fromBytes<ring::SpanMarks>(marks_[0]);
    request.set_keep(flags.keep != 0);
    request.set_watched(flags.watchInterval != ring::Nanos{});
    request.set_trace_id(std::string(marks_[1]));
    request.set_span_id(std::string(marks_[2]));
  }

  void addLoss(const Place& place, wire::LossCause cause, ring::Amount amount) {
    if (amount.weight != 0 || amount.requests != 0) {
      makeRoom();
      wire::Loss& loss = *batch_.add_losses();
      loss.set_cause(cause);
      loss.set_weight_ns(amount.weight);
      loss.set_requests(amount.requests);
      loss.set_context(contextNumber(place));
    }
  }

  // The wait that it died in, from where its samples end.
  void addDoze() {
    const ring::Instant since = copy_.head.dozingSince;
    if (since == ring::Instant{} || since >= base_) {
      return;
    }
    const ring::Nanos weight(nanosBetween(since, base_));
    if (auto head = fromBytes<ring::SampleHead>(doze_.value_or(ring::Event{}).parts[0]);
        doze_ && head.first == since) {
      head.weight = weight;
      head.ticks =
          static_cast<std::uint32_t>(1 + weight / std::max(replay_.interval_, Duration(1)));
      addSample(*doze_, head);
    } else {
      addLoss(place_, wire::LOSS_CAUSE_PROCESS_DIED, {weight.count(), 0});
    }
  }

  // One that dozes shows no signs of life. It has lived until now, unless this daemon was held up.
  ring::Instant lastAlive() const {
    const ring::Instant seen = std::max(copy_.head.lastTick, copy_.checkpoint.time);
    if (copy_.head.dozingSince == ring::Instant{} || seen > ring::Instant::max() - kLongest) {
      return seen;
    }
    const auto now = static_cast<std::uint64_t>(replay_.now_.time_since_epoch().count());
    const ring::Nanos silence(static_cast<std::int64_t>(now - timeOf(seen)));
    return seen + std::clamp(silence, ring::Nanos{}, ring::kLongestDoze);
  }

  void addWhatWasUnfinished() {
    const Place outside = outsideSpans();
    const ring::Head& head = copy_.head;
    if (head.request != 0 && head.request != span_.number) {
      addLoss(outside, wire::LOSS_CAUSE_BUFFER_FULL, {0, 1});
    } else if (head.request != 0 && !spanHasEnded_) {
      const auto longest = static_cast<std::uint64_t>(kLongest.count());
      const Duration untilBase =
          checkedDuration(nanosBetween(span_.time, std::max(base_, span_.time)));
      const Time start =
          Time(saturated(std::min(timeOf(span_.time), Duration::max().count() - longest)));
      addRequest(
          {.number = span_.number,
           .start = span_.time,
           .wall = std::clamp(replay_.now_ - start, untilBase, untilBase + replay_.interval_),
           .outcome = Outcome::kKilled});
    }
    addLoss(place_, wire::LOSS_CAUSE_PROCESS_DIED, {head.unreadWeight, 0});
    addLoss(outside, wire::LOSS_CAUSE_PROCESS_DIED, {0, head.requestsAside});
    addLoss(outside, wire::LOSS_CAUSE_NO_DAEMON, copy_.checkpoint.dropped);
    for (int cause = 0; const ring::Amount& lost : head.losses) {
      addLoss(outside, static_cast<wire::LossCause>(cause++), lost);
    }
  }

  std::uint64_t timeOf(ring::Instant instant) const {
    return static_cast<std::uint64_t>(copy_.checkpoint.timeOfDay.count()) +
           static_cast<std::uint64_t>(nanosBetween(copy_.checkpoint.time, instant));
  }

  void makeRoom() {
    if (nodes_ + wire::kMaxStackDepth > wire::kMaxNodes || opcodes_.size() == wire::kMaxOpcodes ||
        contexts_.size() == wire::kMaxContexts || batchBytes_ > wire::kMaxDictionaryBytes / 2) {
      finishBatch();
    }
  }

  // Each batch stands alone.
  void finishBatch() {
    if (!contexts_.empty() || batch_.measured_size() > 0) {
      batch_.set_reset_dictionaries(true);
      batch_.set_time(timeOf(base_));
      replay_.take_(batch_);
    }
    batch_.Clear();
    functions_.clear();
    opcodes_.clear();
    contexts_.clear();
    nodes_ = 0;
    batchBytes_ = 0;
  }

  RingReplay& replay_;
  const std::uint32_t number_;
  const RingCopy& copy_;
  // The last time at which the process is known to have lived.
  const ring::Instant base_ = lastAlive();
  std::optional<ring::Event> doze_;

  std::array<std::string_view, ring::kMaxParts> root_;
  Place place_;
  ring::SpanStart span_{};
  bool spanHasEnded_ = false;
  std::string_view requestId_;
  std::array<std::string_view, ring::kMaxParts> marks_;
  Place earlier_;
  std::uint64_t earlierSpan_ = 0;

  wire::Batch batch_;
  std::unordered_map<std::uint32_t, std::uint32_t> functions_;
  std::map<std::string_view, std::uint32_t> opcodes_;
  std::unordered_map<std::string, std::uint32_t> contexts_;
  std::uint32_t nodes_ = 0;
  std::size_t batchBytes_ = 0;
};

void RingReplay::add(std::uint32_t thread, const RingCopy& copy) {
  // Copying is far quicker than the rest, by the byte.
  constexpr std::size_t kCopiedLikeAByte = 8;
  std::size_t copied = copy.events.size() + sizeof copy.calls;
  for (const auto& [entries, texts] : copy.functions) {
    copied += entries.size() * sizeof(ring::FunctionEntry) + texts.size();
  }
  spend(copied / kCopiedLikeAByte + kCopiedLikeAByte * (copy.head.end - copy.checkpoint.position));
  if (copy.checkpoint.isPaused == 0) {
    Thread(*this, thread, copy).run();
  }
}

void RingReplay::spend(std::size_t bytes) {
  if ((bytes_ += bytes) > kMaxBytes) {
    throw ProtocolError("its rings hold too much", &Counters::overLimit);
  }
}

}  // namespace hotframe
