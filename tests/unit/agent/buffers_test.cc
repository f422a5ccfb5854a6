// The fixed-size structures on the sampling path.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <sys/mman.h>

#include <deque>
#include <map>

#include "agent/core/delivery/node_table.h"
#include "agent/core/os/guarded_reader.h"
#include "agent/core/sampling/event_ring.h"
#include "agent/core/sampling/note_book.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

RC_GTEST_PROP(EventRing, GivesBackWhatItAcceptedInOrderThroughManyWraps, ()) {
  EventRing ring;
  std::deque<std::string> expected;
  const auto takeOne = [&] {
    const EventRing::Event event = ring.at(ring.oldest());
    RC_ASSERT(event.parts[0] == "head" && event.parts[1] == expected.front());
    expected.pop_front();
    ring.releaseUpTo(event.next);
  };
  for (int step = 0; step < 150; ++step) {
    const std::string text(*rc::gen::resize(100, rc::gen::inRange(0, 40000)),
                           static_cast<char>(step));
    if (ring.put(EventType::kRoute, {"head", text})) {
      expected.push_back(text);
    } else {
      RC_ASSERT(ring.end() - ring.oldest() + text.size() + 16 > EventRing::kBytes);
    }
    if (!expected.empty() && *rc::gen::arbitrary<bool>()) {
      takeOne();
    }
  }
  while (!expected.empty()) {
    takeOne();
  }
  RC_ASSERT(ring.oldest() == ring.end());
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
  NoteBook book;
  const std::array frames{NotedFrame{1, 2, 3, 0, 0}};
  for (int tick = 0; tick < 10000; ++tick) {
    const ThreadState state = tick % 4 == 0 ? ThreadState::kRunnable : ThreadState::kCpu;
    ASSERT_TRUE(book.add(oneTick(state), {frames, true}));
  }
  ASSERT_EQ(book.notes().size(), 2U);
  EXPECT_EQ(book.notes()[0].ticks.weight, 2500ms);
  EXPECT_EQ(book.notes()[1].ticks.count, 7500U);
  EXPECT_EQ(book.stackOf(book.notes()[1]).frames[0], frames[0]);
}

TEST(NoteBook, AsksForHelpWellBeforeItRefuses) {
  NoteBook book;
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
