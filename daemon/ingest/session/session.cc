#include "daemon/ingest/session/session.h"

#include "daemon/ingest/session/wire_checks.h"
#include "daemon/ingest/socket/daemon_messages.h"
#include "proto/framing.h"

namespace hotframe {

Session::Session(Intake& intake, Peer peer, Listener& listener)
    : intake_(intake),
      listener_(listener),
      key_{.uid = peer.uid},
      agent_{.pid = static_cast<std::uint32_t>(peer.pid), .uid = peer.uid},
      rings_(intake.users[peer.uid]),
      jit_(intake.symbols, peer),
      batches_(intake, intake.users[peer.uid], {key_, agent_, code_, jit_}) {}

void Session::receive(std::string_view message, Time now) {
  google::protobuf::Arena arena;
  auto& in = *google::protobuf::Arena::CreateMessage<wire::AgentMessage>(&arena);
  require(in.ParseFromArray(message.data(), static_cast<int>(message.size())),
          "a message is not valid protobuf");
  require(greeted() != in.has_hello(), "a Hello must come first, and only once");
  require(phase_ != Phase::kGone, "a message follows the Goodbye");

  if (in.has_hello()) {
    onHello(in.hello(), secondOf(now));
  } else if (in.has_batch()) {
    require(isSampling(), "a batch follows a Hello that promised none");
    onBatch(in.batch(), now);
  } else if (in.has_inspection()) {
    onInspection(in.inspection());
  } else if (in.has_jit_code()) {
    onJitCode(in.jit_code());
  } else if (in.has_jit_file()) {
    noteJitRefusal(jit_.onFile(files_.take()));
  } else if (in.has_mapping()) {
    FileDescriptor file = in.mapping().has_file() ? files_.take() : FileDescriptor();
    const bool useful = code_.add(in.mapping(), std::move(file), intake_.libraries, key_.uid);
    intake_.counters.nativeRefusals += useful ? 0 : 1;
  } else if (in.has_ring()) {
    require(isSampling(), "a ring follows a Hello that promised no samples");
    rings_.add(in.ring(), in.ring().layout() != 0 ? files_.take() : FileDescriptor());
  } else if (in.has_goodbye()) {
    settleUndelivered(secondOf(now));
    creditStored(batches_.end(), now);
    intake_.ledger.forget(key_);
    phase_ = Phase::kGone;
  }
}

void Session::tick(Time now) { creditStored(batches_.tick(now), now); }

void Session::creditStored(Duration weight, Time now) {
  if (weight > Duration{}) {
    credit(weight, 0, secondOf(now));
  }
}

void Session::onHangUp(Time now) {
  if (!isSampling()) {
    return;
  }
  settleUndelivered(secondOf(now));
  Account had = intake_.ledger.accountOf(key_);
  addTo(had.received, batches_.waiting());
  const Duration interval = agent_.interval;
  RingReplay replay([&](const wire::Batch& batch) { onBatch(batch, now); }, interval, now);
  const auto sent = rings_.read(replay);
  if (!sent) {
    return;
  }
  ++intake_.counters.ringsRead;
  // It died with a batch encoded and not yet written to the socket.
  const Duration weight = std::max(Duration(sent->weight), had.received) - had.received;
  const std::uint64_t requests =
      sent->requests - std::min(sent->requests, had.requests.value_or(0));
  if (weight > Duration{} || requests > 0) {
    requireAtMost(requests, kMaxLostRequests, "lost requests");
    undelivered_ =
        Loss{secondOf(now), {}, LossCause::kUndelivered, checkedDuration(weight.count()), requests};
  }
}

void Session::end(Time now) {
  settleUndelivered(secondOf(now));
  creditStored(batches_.end(), now);
  abandon();
}

void Session::abandon() {
  jit_.end();
  intake_.counters.withoutGoodbye += isSampling() ? 1 : 0;
  phase_ = Phase::kGone;
}

void Session::onHello(const wire::Hello& hello, Second now) {
  require(hello.protocol_version() != 0, "the Hello names no protocol version");
  version_ = std::min(hello.protocol_version(), wire::kProtocolVersion);
  key_.agentId = hello.agent_id();
  agent_.pid = agent_.pid != 0 ? agent_.pid : hello.pid();
  agent_.agentVersion = checkedValue(hello.agent_version());
  agent_.runtime = checkedValue(hello.runtime()) + " " + checkedValue(hello.runtime_version());
  agent_.serverApi = checkedValue(hello.server_api());
  agent_.interval = agent_.configuredInterval = checkedDuration(hello.interval_ns());
  jit_.onHello(hello.pid());
  if (hello.symbols_only()) {
    phase_ = Phase::kSymbolsOnly;
    return;
  }
  if (!checkedName(hello.refusal()).empty()) {
    phase_ = Phase::kRefusing;
    if (intake_.noteRefusal(hello.refusal(), agent_, now)) {
      listener_.onRefusal(hello.refusal());
    }
    return;
  }
  phase_ = Phase::kSampling;
  hasSampled_ = true;
  listener_.onHello();
  onHistory(hello.history(), now);
}

void Session::onHistory(const wire::History& history, Second now) {
  const Account had = intake_.ledger.accountOf(key_);
  const Duration weight = std::max(saturated(history.sent_ns()), had.received) - had.received;
  std::uint64_t requests =
      history.sent_requests() - std::min(history.sent_requests(), had.requests.value_or(0));
  if (!had.requests) {
    intake_.ledger.credit(key_, {}, std::exchange(requests, 0), now);
  }
  if (weight == Duration{} && requests == 0) {
    return;
  }
  const auto sentAt = secondOf(Time(saturated(history.last_sent_at())));
  if ((history.store_id().empty() || history.store_id() == intake_.storeId) &&
      intake_.ledger.remembers(key_, sentAt, now) && weight <= kLongest &&
      requests <= kMaxLostRequests) {
    undelivered_ = Loss{std::clamp<Second>(sentAt, now - Ledger::kExpiry, now), ContextId{},
                        LossCause::kUndelivered, weight, requests};
  } else {
    // It went to another store, or too long ago to tell. Start level, so that it never counts.
    intake_.ledger.credit(key_, weight, requests, now);
  }
}

void Session::onJitCode(const wire::JitCode& code) {
  std::uint64_t dropped = 0;
  const std::string refusal = jit_.onCode(code, dropped);
  intake_.counters.jitEvents += refusal.empty() ? code.events_size() : 0;
  noteJitRefusal(refusal);
  if (code.wants_receipt()) {
    listener_.send(jitReceiptMessage(refusal, dropped));
  }
}

void Session::noteJitRefusal(const std::string& reason) {
  if (!reason.empty()) {
    ++intake_.counters.jitRefusals;
    listener_.onJitRefusal(reason);
  }
}

void Session::settleUndelivered(Second now) {
  if (const auto loss = std::exchange(undelivered_, std::nullopt)) {
    batches_.lose(*loss);
    credit(loss->weight.time(), loss->requests, now);
  }
}

// Both or neither, so that lost time is found either here or when the agent comes back.
void Session::credit(Duration weight, std::uint64_t requests, Second now) {
  auto& total = intake_.unsaved.totalOf({key_.uid, agent_.service}, now);
  intake_.ledger.credit(key_, weight, requests, now);
  addTo(total.weight, weight);
  addTo(total.requests, requests);
}

void Session::onBatch(const wire::Batch& batch, Time now) {
  const Duration interval = checkedDuration(batch.interval_ns());
  std::uint64_t requests = batch.requests_size();
  for (const auto& loss : batch.losses()) {
    addTo(requests, loss.requests());
  }
  credit(batches_.read(batch, now), requests, secondOf(now));
  agent_.interval = interval != Duration{} ? interval : agent_.interval;
  agent_.agentCpu = std::max(agent_.agentCpu, saturated(batch.agent_cpu_ns()));
  if (batches_.knowsContext()) {
    settleUndelivered(secondOf(now));
  }
}

void Session::onInspection(const wire::Inspection& inspection) {
  constexpr std::size_t kMaxThreads = 4096;
  constexpr std::size_t kMaxClasses = 1024;
  requireAtMost(inspection.threads_size(), kMaxThreads, "threads");
  std::vector<ThreadReport> threads;
  for (const auto& in : inspection.threads()) {
    requireAtMost(in.frames_size(), wire::kMaxStackDepth, "frames in a stack");
    auto& thread = threads.emplace_back(ThreadReport{
        .thread = in.thread(),
        .idle = in.idle(),
        .state = checkedState(in.state()),
        .service = checkedValue(in.context().service()),
        .route = batches_.shownRoute(in.context()),
        .requestId =
            in.request() == 0 ? "" : requestId(key_, in.request(), checkedValue(in.request_id())),
        .method = checkedValue(in.method()),
        .age = saturated(in.age_ns()),
        .memoryBytes = in.memory_bytes()});
    if (in.has_objects()) {
      auto& census = thread.objects.emplace(ObjectCensus{.isEstimate = in.objects().is_estimate()});
      requireAtMost(in.objects().classes_size(), kMaxClasses, "classes");
      for (const auto& type : in.objects().classes()) {
        census.classes.push_back({checkedValue(type.name()), type.count(), type.bytes()});
      }
    }
    for (const auto& reported : in.frames()) {
      readFunction(reported.function(), {},
                   thread.frames.emplace_back(Function{}, reported.line()).first);
    }
    if (!thread.service.empty()) {
      agent_.service = thread.service;
    }
  }
  listener_.onInspection(inspection.token(), std::move(threads));
}

}  // namespace hotframe
