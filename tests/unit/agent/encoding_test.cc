// The agent's hand-written encoding against the classes generated from agent.proto.

#include <gtest/gtest.h>

#include <random>

#include "agent/core/delivery/batch_encoder.h"
#include "agent/core/delivery/messages.h"
#include "agent/core/delivery/protobuf.h"
#include "agent/core/delivery/wire_fields.h"
#include "tests/unit/agent/own_catalog.h"
#include "tests/unit/agent/transcript.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

std::string contextWith(std::string_view route) {
  std::string context = encodeGroup("shop", {{"env", "prod"}});
  appendRoute(route, context);
  return context;
}

// For each version of the protocol.
class EncodingTest : public testing::TestWithParam<std::uint32_t> {
 protected:
  EncodingTest() { encoder.setVersion(GetParam()); }

  void addSample(std::span<const Frame> frames, const std::string& context) {
    encoder.addSample(functions.source(7, context, root),
                      {Clock::now() - 1s, 3ms, 9, 3, ThreadState::kRunnable}, frames, "ZEND_ADD");
  }
  const Transcript& decoded() {
    encoder.finishBatch();
    transcript.read(bytes);
    EXPECT_EQ(bytes, "");
    return transcript;
  }

  std::string bytes;
  BatchEncoder encoder{bytes};
  std::string root;
  OwnCatalog functions;
  Transcript transcript;
};

TEST_P(EncodingTest, EveryFieldOfABatchArrives) {
  const FunctionId id = functions.idOf({FunctionKind::kScript, "A::\xff", "A", "/a.php", 4});
  encoder.setAgentFacts(20ms, 5us);
  addSample(std::array{Frame{id, 12}}, contextWith("/cart"));
  encoder.addRequest(contextWith("/cart"),
                     {9, Clock::now() - 2s, 8ms, 6ms, 4096, 404, Outcome::kTimeout, -7}, "PUT",
                     {"r1"});
  encoder.addLoss(contextWith(""), LossCause::kLateTick, 2ms, 11);

  const wire::Batch& batch = decoded().messages.at(0).batch();
  EXPECT_EQ(batch.interval_ns(), 20'000'000U);
  EXPECT_EQ(batch.agent_cpu_ns(), 5000U);
  EXPECT_LT(readClock(CLOCK_REALTIME) - Nanos(batch.time()), 1min);

  const wire::Function& function = batch.functions(0);
  EXPECT_EQ(std::tuple(function.name(), function.class_name(), function.file(),
                       function.first_line(), function.kind()),
            std::tuple("A::\xff", "A", "/a.php", 4U, wire::FUNCTION_KIND_SCRIPT));

  const auto& [sample, stack, opcode, context] = transcript.samples.at(0);
  EXPECT_EQ(
      std::tuple(stack, opcode, sample.weight_ns(), sample.ticks(), sample.state(),
                 sample.request(), sample.thread()),
      std::tuple("A::\xff:12;", "ZEND_ADD", 3'000'000U, 3U, wire::THREAD_STATE_RUNNABLE, 9U, 7U));
  EXPECT_LE(sample.offset_us(), -1'000'000);
  EXPECT_EQ(std::tuple(context.service(), context.route(), context.labels(0).key(),
                       context.labels(0).value()),
            std::tuple("shop", "/cart", "env", "prod"));

  const wire::Request& request = batch.requests(0);
  EXPECT_EQ(
      std::tuple(request.number(), request.context(), request.wall_ns(), request.cpu_ns(),
                 request.peak_memory_bytes(), request.method(), request.status(), request.id()),
      std::tuple(9U, 1U, 8'000'000U, 6'000'000U, 4096U, "PUT", 404U, "r1"));
  EXPECT_LT(request.start_offset_us(), 0);

  const wire::Loss& loss = batch.losses(0);
  EXPECT_EQ(std::tuple(loss.cause(), loss.weight_ns(), loss.requests(), loss.context()),
            std::tuple(wire::LOSS_CAUSE_LATE_TICK, 2'000'000U, 11U, 2U));
  EXPECT_EQ(encoder.totalWeight(), 5ms);
  EXPECT_EQ(encoder.totalRequests(), 12U);
}

TEST_P(EncodingTest, RandomStacksSurviveEveryKindOfDictionaryReset) {
  constexpr int kFunctions = 50000;
  for (int i = 1; i <= kFunctions; ++i) {
    functions.idOf({.name = "f" + std::to_string(i)});
  }
  std::mt19937 random(1);
  std::vector<std::string> expected;
  std::vector<Frame> frames;
  for (int i = 0; i < 12000; ++i) {
    // New leaves on part of the last stack: first from few functions, then from many.
    frames.erase(frames.begin(), frames.begin() + random() % (frames.size() + 1));
    for (auto more = 1 + random() % 8; more > 0; --more) {
      const auto id = static_cast<FunctionId>(1 + random() % (i < 6000 ? 50 : kFunctions));
      frames.insert(frames.begin(), {id, static_cast<std::uint32_t>(random() % 3)});
    }
    addSample(frames, contextWith(std::to_string(i > 10000 ? i : 0)));
    std::string& stack = expected.emplace_back();
    for (const Frame& frame : frames) {
      stack.insert(0, "f" + std::to_string(static_cast<int>(frame.function)) + ":" +
                          std::to_string(frame.line) + ";");
    }
  }

  ASSERT_EQ(decoded().samples.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    ASSERT_EQ(transcript.samples[i].stack, expected[i]);
    ASSERT_EQ(transcript.samples[i].context.route(), std::to_string(i > 10000 ? i : 0));
  }
  const auto count = [&](auto reset) {
    return std::ranges::count_if(transcript.messages,
                                 [&](const auto& message) { return (message.batch().*reset)(); });
  };
  EXPECT_GE(count(&wire::Batch::reset_nodes), 1);
  EXPECT_GT(transcript.messages.back().batch().samples_size(), 0);
  // For contexts, and in version 1 for functions too.
  EXPECT_GE(count(&wire::Batch::reset_dictionaries), GetParam() == 1 ? 2 : 1);
}

TEST_P(EncodingTest, ALargeApplicationKeepsToWhatTheDaemonUnderstands) {
  constexpr std::uint32_t kMethods = 50'000;
  root = "/srv/";
  for (std::uint32_t i = 0; i < kMethods; ++i) {
    const std::string className = "App\\Domain\\Service" + std::to_string(i / 10);
    functions.idOf({FunctionKind::kUser, className + "::handle" + std::to_string(i % 10), className,
                    "/srv/src/Service" + std::to_string(i / 10) + ".php", i % 10 * 20});
  }
  std::mt19937 random(1);
  const auto bytesOfSamples = [&](std::size_t samples) {
    const std::size_t before = bytes.size();
    for (std::size_t i = 0; i < samples; ++i) {
      std::array<Frame, 100> frames{};
      std::ranges::generate(frames, [&] {
        return Frame{static_cast<FunctionId>(1 + random() % kMethods), 200};
      });
      addSample(frames, contextWith("/"));
    }
    encoder.finishBatch();
    return (bytes.size() - before) / samples;
  };
  bytesOfSamples(GetParam() == 1 ? 300 : 2000);
  const std::size_t warm = bytesOfSamples(100);

  const wire::Function& function = decoded().function(100);
  EXPECT_TRUE(function.name().starts_with(function.class_name() + "::handle"));
  EXPECT_EQ(function.file(), "src/" + function.class_name().substr(11) + ".php");
  if (GetParam() == 2) {
    // No stack came twice, so the daemon is left holding none.
    EXPECT_TRUE(transcript.messages.back().batch().reset_nodes());
    EXPECT_EQ(transcript.messages.back().batch().samples_size(), 0);
    EXPECT_LT(warm, 600U);
    return;
  }
  EXPECT_LE(transcript.mostFunctions, 16'384U);
  for (const wire::AgentMessage& message : transcript.messages) {
    ASSERT_EQ(message.batch().branches_size(), 0);
    ASSERT_TRUE(std::ranges::none_of(message.batch().functions(), &wire::Function::model));
  }
}

TEST_P(EncodingTest, AFunctionThatTwoReleasesShareIsSentOnce) {
  for (const std::string release : {"/srv/1/", "/srv/2/"}) {
    root = release;
    addSample(std::array{Frame{functions.idOf({.name = "f", .file = root + "a.php"}), 1}},
              contextWith(""));
  }
  EXPECT_EQ(decoded().mostFunctions, 1U);
}

TEST_P(EncodingTest, TheLargestStackIsSpreadOverSeveralMessages) {
  std::vector<Frame> frames;
  const std::string text(wire::kMaxNameBytes, 'x');
  for (std::uint32_t i = 0; i < wire::kMaxStackDepth; ++i) {
    frames.push_back({functions.idOf({FunctionKind::kUser, text, text, text, i}), 1});
  }
  addSample(frames, contextWith(""));
  EXPECT_EQ(decoded().samples.at(0).stack.size(), (text.size() + 3) * frames.size());
}

TEST_P(EncodingTest, EveryFieldOfTheOtherMessagesArrives) {
  appendHello({42, {"php", "8.2.1", "cli"}, 1ms, {"store", 2ms, 3ms, 4}, "no"}, bytes);
  const ThreadReport report{3,
                            false,
                            ThreadState::kRunnable,
                            contextWith("/a"),
                            5,
                            "r1",
                            "GET",
                            4ms,
                            {{encodeFunction({.name = "f"}), 6}}};
  appendInspection(8, std::array{report}, bytes);
  appendGoodbye(bytes);

  const wire::Hello& hello = decoded().messages.at(0).hello();
  EXPECT_EQ(
      std::tuple(hello.protocol_version(), hello.agent_version(), hello.agent_id(),
                 static_cast<pid_t>(hello.pid()), hello.runtime(), hello.runtime_version(),
                 hello.server_api(), hello.interval_ns(), hello.refusal()),
      std::tuple(2U, HOTFRAME_VERSION, 42U, getpid(), "php", "8.2.1", "cli", 1'000'000U, "no"));
  const wire::History& history = hello.history();
  EXPECT_EQ(std::tuple(history.store_id(), history.sent_ns(), history.last_sent_at(),
                       history.sent_requests()),
            std::tuple("store", 2'000'000U, 3'000'000U, 4U));

  EXPECT_EQ(transcript.messages.at(1).inspection().token(), 8U);
  const wire::ThreadReport& thread = transcript.messages.at(1).inspection().threads(0);
  EXPECT_EQ(std::tuple(thread.thread(), thread.idle(), thread.state(), thread.context().route(),
                       thread.request(), thread.request_id(), thread.method(), thread.age_ns(),
                       thread.frames(0).function().name(), thread.frames(0).line()),
            std::tuple(3U, false, wire::THREAD_STATE_RUNNABLE, "/a", 5U, "r1", "GET", 4'000'000U,
                       "f", 6U));
  EXPECT_TRUE(transcript.messages.at(2).has_goodbye());
}

INSTANTIATE_TEST_SUITE_P(Versions, EncodingTest, testing::Values(1, 2));

TEST(Decoding, ReadsWhatTheDaemonWrites) {
  wire::DaemonMessage message;
  const auto decode = [&] { return decodeDaemonMessage(message.SerializeAsString()); };
  message.mutable_welcome()->set_protocol_version(2);
  message.mutable_welcome()->set_store_id("store");
  EXPECT_EQ(std::get<Welcome>(decode()).storeId, "store");
  EXPECT_EQ(std::get<Welcome>(decode()).version, 2U);
  message.mutable_inspect()->set_token(5);
  EXPECT_EQ(std::get<Inspect>(decode()).token, 5U);
  message.mutable_pause()->add_services("shop");
  EXPECT_TRUE(std::get<Pause>(decode()).covers("shop"));
  EXPECT_FALSE(std::get<Pause>(decode()).covers("blog"));
  message.mutable_pause()->set_all(true);
  EXPECT_TRUE(std::get<Pause>(decode()).covers("blog"));

  EXPECT_TRUE(std::holds_alternative<std::monostate>(decodeDaemonMessage("\x7a\x01x")));
  EXPECT_THROW(decodeDaemonMessage("\x0a\x7f"), std::exception);
}

TEST(Decoding, SkipsUnknownFieldsAndRefusesMalformedOnes) {
  // A fixed64, a fixed32, the Inspect's number with another type, and then an Inspect.
  const std::string message = "y12345678}1234\x18\x01\x1a\x03\x08\x85\x01";
  EXPECT_EQ(std::get<Inspect>(decodeDaemonMessage(message)).token, 133U);
  for (std::size_t size = 1; size < message.size(); ++size) {
    if (size != 9 && size != 14 && size != 16) {
      EXPECT_THROW(decodeDaemonMessage(message.substr(0, size)), std::exception) << size;
    }
  }
  EXPECT_THROW(decodeDaemonMessage("\x0b"), std::exception);
  EXPECT_THROW(decodeDaemonMessage(std::string(11, '\x80')), std::exception);
  EXPECT_THROW(decodeDaemonMessage("\x0a" + std::string(9, '\xff') + "\x01"), std::exception);
}

TEST(Writing, GivesTheBytesOfTheGeneratedClassesForNumbersAndLengthsOfEverySize) {
  std::mt19937_64 random(1);
  for (int bits = 0; bits < 64; ++bits) {
    const std::uint64_t number = (random() | std::uint64_t{1} << 63) >> bits;
    const auto offset = static_cast<std::int64_t>(bits % 2 == 0 ? number : 0 - number);
    const std::string id((number >> 45) + 1, 'x');
    wire::Batch expected;
    wire::Request& request = *expected.add_requests();
    request.set_number(number);
    request.set_start_offset_us(offset);
    request.set_id(id);

    std::string bytes;
    {
      protobuf::Writer<field::Batch> batch(bytes);
      auto inner = batch.open<field::Request>(field::Batch::kRequests);
      inner.add(field::Request::kNumber, number);
      inner.addSigned(field::Request::kStartOffset, offset);
      inner.add(field::Request::kId, id);
    }
    EXPECT_TRUE(bytes == expected.SerializeAsString()) << number;
  }
}

}  // namespace
}  // namespace hotframe::agent
