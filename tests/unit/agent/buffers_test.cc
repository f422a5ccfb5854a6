// The fixed-size structures on the sampling path.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <sys/mman.h>

#include <deque>
#include <map>

#include "agent/core/delivery/node_table.h"
#include "agent/core/os/guarded_reader.h"
#include "agent/core/os/shared_pages.h"
#include "agent/core/sampling/event_ring.h"
#include "agent/core/sampling/note_book.h"
#include "tests/unit/agent/own_catalog.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

RC_GTEST_PROP(EventRing, GivesBackWhatItAcceptedInOrderThroughManyWraps, ()) {
  const Pages<ring::Memory, 1> memory;
  EventRing ring(memory[0]);
  EventRing::Position oldest = 0;
  std::deque<std::string> expected;
  const auto takeOne = [&] {
    const ring::Event event = ring.at(oldest);
    RC_ASSERT(event.parts[0] == "head" && event.parts[1] == expected.front());
    expected.pop_front();
    ring.releaseUpTo(oldest += event.whole.size());
  };
  for (int step = 0; step < 400; ++step) {
    const std::string text(*rc::gen::resize(100, rc::gen::inRange(0, 16000)),
                           static_cast<char>(step));
    if (ring.put(EventType::kRoute, {"head", text})) {
      expected.push_back(text);
    } else {
      RC_ASSERT(ring.end() - oldest + text.size() + 16 > ring::kRingBytes);
    }
    if (!expected.empty() && *rc::gen::arbitrary<bool>()) {
      takeOne();
    }
  }
  while (!expected.empty()) {
    takeOne();
  }
  RC_ASSERT(oldest == ring.end());
}

RC_GTEST_PROP(EventRing, FramesComeBackAsTheyWent, (std::uint16_t function, std::uint32_t line)) {
  std::array<char, 2 * ring::kMaxFrameBytes> bytes{};
  std::string_view frames(bytes.data(),
                          ring::writeFrame(1, 0, ring::writeFrame(function, line, bytes.data())));
  RC_ASSERT(ring::takeFrame(frames) == std::pair(function, line));
  RC_ASSERT(ring::takeFrame(frames).first == 1 && frames.empty());
}

RC_GTEST_PROP(FunctionCatalog, NumbersEachFunctionOnceAndGivesItsTextBack, ()) {
  OwnCatalog catalog;
  const auto text = rc::gen::container<std::string>(rc::gen::element('a', 'b'));
  const auto place = rc::gen::element<std::string>("", "A", "/a.php");
  for (int life = 0; life < 2; ++life) {
    std::map<std::tuple<std::string, std::string, std::uint32_t>, FunctionId> expected;
    for (int i = 0; i < 50; ++i) {
      const std::string className = *place;
      const std::string name = className + "::" + *rc::gen::resize(4, text);
      const std::string file = *place;
      const auto line = *rc::gen::element(1U, 2U);
      const FunctionId id = catalog.idOf({FunctionKind::kUser, name, className, file, line});
      const auto next = static_cast<FunctionId>(expected.size() + 1);
      RC_ASSERT(id == expected.try_emplace({name, file, line}, next).first->second);
      const ring::Function read = catalog->read(id, "");
      RC_ASSERT(std::tie(read.name, read.className, read.file, read.firstLine) ==
                std::tie(name, className, file, line));
    }
    catalog->clear();
  }
}

TEST(FunctionCatalog, AsksToBeClearedWellBeforeItRefuses) {
  for (const std::size_t nameBytes : {1, 2000}) {
    OwnCatalog catalog;
    std::uint32_t accepted = 0;
    std::uint32_t whileCrowded = 0;
    const auto add = [&](std::uint32_t n) {
      return catalog.idOf({.name = std::to_string(n) + std::string(nameBytes, 'x')});
    };
    for (; add(accepted) != FunctionId::kNone; ++accepted) {
      whileCrowded += catalog->crowded() ? 1 : 0;
    }
    EXPECT_GE(whileCrowded, accepted / 17);
    EXPECT_LE(whileCrowded, accepted / 7);
    EXPECT_EQ(add(700), FunctionId{701});
  }
}

TEST(SharedPages, WhoeverHasTheDescriptorCanReadAndNothingElse) {
  const SharedPages pages(8192);
  const int file = pages.descriptor().get();
  static_cast<char*>(pages.address())[5000] = 'x';
  char seen = 0;
  ASSERT_EQ(pread(file, &seen, 1, 5000), 1);
  EXPECT_EQ(seen, 'x');
  EXPECT_EQ(pwrite(file, "y", 1, 5000), -1);
  EXPECT_EQ(ftruncate(file, 0), -1);
  EXPECT_EQ(mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), MAP_FAILED);
}

RC_GTEST_PROP(NodeTable, NumbersEachNodeOnceAndInOrder, ()) {
  NodeTable table;
  for (int connection = 0; connection < 2; ++connection) {
    std::map<std::tuple<std::uint16_t, std::uint16_t, std::uint32_t>, std::size_t> expected;
    for (const auto& stack : *rc::gen::arbitrary<std::vector<std::vector<std::uint8_t>>>()) {
      std::uint16_t parent = 0;
      for (const std::uint8_t frame : stack) {
        const NodeTable::Node node{parent, static_cast<std::uint16_t>(frame % 2), frame / 128U};
        const auto [entry, isNew] =
            expected.try_emplace({node.parent, node.function, node.line}, expected.size() + 1);
        const auto [number, added] = table.intern(node);
        RC_ASSERT(number == entry->second && added == isNew);
        parent = number;
      }
    }
    RC_ASSERT(table.size() == expected.size());
    table.clear();
  }
}

TEST(NodeTable, HoldsAsManyRootsAsTheProtocolAllows) {
  NodeTable table;
  for (const bool isNew : {true, false}) {
    for (std::uint16_t line = 1; line <= wire::kMaxNodes; ++line) {
      ASSERT_EQ(table.intern({0, 1, line}), std::pair(line, isNew));
    }
  }
}

Ticks oneTick(ThreadState state) { return {Instant{}, 1ms, 1, 1, state}; }

TEST(NoteBook, OneLongCallTakesANoteForEachState) {
  Nanos::rep weight = 0;
  NoteBook book(weight);
  const std::array frames{NotedFrame{1, 2, 3, 0, 0}};
  for (int tick = 0; tick < 10000; ++tick) {
    const ThreadState state = tick % 4 == 0 ? ThreadState::kRunnable : ThreadState::kCpu;
    ASSERT_TRUE(book.add(oneTick(state), {frames, true}));
  }
  ASSERT_EQ(book.notes().size(), 2U);
  EXPECT_EQ(book.notes()[0].ticks.weight, 2500ms);
  EXPECT_EQ(book.notes()[1].ticks.count, 7500U);
  EXPECT_EQ(Nanos(weight), 10s);
  EXPECT_EQ(book.stackOf(book.notes()[1]).frames[0], frames[0]);
}

TEST(NoteBook, AsksForHelpWellBeforeItRefuses) {
  Nanos::rep weight = 0;
  NoteBook book(weight);
  std::array<NotedFrame, 64> frames{};
  std::size_t acceptedWhileCrowded = 0;
  for (; book.add(oneTick(ThreadState::kCpu), {frames, false}); ++frames[0].address) {
    acceptedWhileCrowded += book.crowded() ? 1 : 0;
  }
  EXPECT_EQ(book.notes().size(), NoteBook::kMaxFrames / frames.size());
  EXPECT_EQ(acceptedWhileCrowded, book.notes().size() / 2);
}

TEST(GuardedReader, EitherRouteReadsWhatIsMappedAndRefusesWhatIsNot) {
  const auto page = static_cast<std::size_t>(getpagesize());
  auto* memory = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(memory + page, page, PROT_NONE), 0);
  std::string_view("last").copy(memory + page - 4, 4);
  const auto edge = reinterpret_cast<std::uintptr_t>(memory + page);

  for (const auto route : {GuardedReaders::safeRoute(), GuardedReaders::Route::kSocketPair}) {
    const GuardedReaders readers(route);
    for (const GuardedReader reader : {readers.first(), readers.second()}) {
      std::array<char, 8> copy{};
      EXPECT_FALSE(reader.read(copy.data(), 0, 8));
      EXPECT_FALSE(reader.read(copy.data(), edge - 2, 8));
      ASSERT_TRUE(reader.read(copy.data(), edge - 4, 4));
      EXPECT_EQ(std::string_view(copy.data(), 4), "last");
    }
  }
  munmap(memory, 2 * page);
}

}  // namespace
}  // namespace hotframe::agent
