#include "tests/fuzz/agent_seeds.h"

#include "agent/core/delivery/batch_encoder.h"
#include "agent/core/delivery/messages.h"
#include "proto/agent.pb.h"
#include "tests/fuzz/fields.h"
#include "tests/fuzz/framed.h"
#include "tests/unit/agent/own_catalog.h"

namespace hotframe::fuzz {
namespace {

using namespace std::chrono_literals;

std::string contextOf(std::string_view route) {
  std::string context = agent::encodeGroup("shop", {{"env", "prod"}});
  agent::appendRoute(route, context);
  return context;
}

void appendBatches(std::uintptr_t address, std::string& out) {
  agent::OwnCatalog functions;
  const std::array<agent::Frame, 3> frames{
      {{functions.idOf({agent::FunctionKind::kInternal, "md5"}), 0},
       {functions.idOf({agent::FunctionKind::kUser, "f1", "Cart", "a.php", 3}), 4},
       {functions.idOf({agent::FunctionKind::kScript, "f2", "", "b.php", 1}), 9}}};
  const agent::Instant start = agent::Clock::now() - 1s;
  agent::BatchEncoder encoder(out, [](std::uintptr_t /*address*/) {});
  encoder.setVersion(address == 0 ? 2 : 1);
  encoder.setAgentFacts(10ms, 5us);
  for (std::uint64_t request = 0; const char* route : {"/cart", "/pay"}) {
    const std::string context = contextOf(route);
    for (std::size_t i = 0; i < 2; ++i) {
      encoder.addSample(functions.source(7, context),
                        {start + 20ms * i, 20ms, request, 2, agent::ThreadState::kCpu, 0, address},
                        std::span(frames).subspan(i), "ZEND_ADD");
    }
    encoder.addRequest(context, {request++, start, 40ms, 30ms, 4096, 200}, "GET",
                       {"1", std::string(32, 'a'), std::string(16, 'b'), {1ms, 1}});
    encoder.addLoss(context, agent::LossCause::kLateTick, 2ms, 1);
    encoder.finishBatch();
  }
}

void appendCode(std::string& out) {
  wire::AgentMessage message;
  wire::JitCode& code = *message.mutable_jit_code();
  code.set_wants_receipt(true);
  wire::JitEvent& load = *code.add_events();
  load.set_address(0x2000);
  load.set_size(64);
  load.set_name("TRACE-1$f1$4");
  load.add_lines()->set_file("a.php");
  load.add_lines()->set_offset(8);
  wire::JitEvent& move = *code.add_events();
  move.set_kind(wire::JIT_EVENT_KIND_MOVE);
  move.set_address(0x2000);
  move.set_new_address(0x1000);
  out += framed(message.SerializeAsString());
}

constexpr agent::Nanos kSeedTime = 1'800'000'000s;

// The encoders read the clock and the PID, and seeds should be the same on every run.
std::string madeSteady(const std::string& bytes) {
  wire::AgentMessage message;
  insist(message.ParseFromString(bytes), "the agent writes protobuf");
  if (message.has_hello()) {
    message.mutable_hello()->set_pid(7);
  } else if (message.has_batch()) {
    wire::Batch& batch = *message.mutable_batch();
    batch.set_time(kSeedTime.count());
    batch.mutable_requests(0)->set_start_offset_us(-40'000);
    batch.mutable_samples(0)->set_offset_us(-40'000);
    batch.mutable_samples(1)->set_offset_us(-20'000);
  }
  return message.SerializeAsString();
}

std::string connection(const std::string& refusal, auto appendRest) {
  std::string bytes;
  agent::appendHello({1, {"php", "8.2.0", "cli"}, 10ms, {"store", 1s, kSeedTime}, refusal}, bytes);
  appendRest(bytes);
  std::vector<Field> fields{{.tag = Field::kRaw, .number = kSeedTime / 1s + 1}};
  for (const std::string& message : unframed(bytes)) {
    fields.push_back({Field::kWrapped, madeSteady(message)});
  }
  return joinFields(fields);
}

}  // namespace

Seeds agentSeeds() {
  const auto sampling = [](std::string& out) {
    appendBatches(0, out);
    agent::appendGoodbye(out);
  };
  const auto native = [](std::string& out) {
    agent::appendMapping({0x1000, 0x3000, 0, 0, "//anon"}, false, out);
    agent::appendMapping({0x3000, 0x4000, 0, 1, "/lib/libc.so.6"}, true, out);
    agent::appendJitFile(out);
    appendCode(out);
    appendBatches(0x1008, out);
  };
  const auto inspected = [](std::string& out) {
    const agent::ThreadReport thread{7,
                                     false,
                                     agent::ThreadState::kCpu,
                                     contextOf("/cart"),
                                     1,
                                     "1",
                                     "GET",
                                     1s,
                                     {{agent::encodeFunction({.name = "f1"}), 3}}};
    agent::appendInspection(1, {&thread, 1}, out);
  };
  return {connection("", sampling), connection("", native), connection("", inspected),
          connection("the timer cannot be made", agent::appendGoodbye)};
}

}  // namespace hotframe::fuzz
