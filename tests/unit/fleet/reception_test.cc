// What a central daemon makes of hosts with a wrong clock, or with another's name.
#include <gtest/gtest.h>

#include "daemon/fleet/dating.h"
#include "daemon/fleet/namesakes.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t kNowMs = kMadeUpTime.time_since_epoch() / 1ms;

TEST(Dating, CorrectsOnlyWhatTheWrongClockDated) {
  struct Case {
    std::chrono::seconds skew, dated, expected;
  };
  for (const auto [skew, dated, expected] : std::vector<Case>{
           {0s, -100h, -100h},     // a backlog
           {30s, 25s, 25s},        // nearly right
           {-5min, -5min, -5min},  // or held up
           {900h, 899h, -1h},
           {900h, -1h, -1h},  // from before the clock went wrong
           {-900h, -901h, -1h},
           {-900h, -1h, -1h},
           {0s, 900h, 0s},  // from before the clock was put right
       }) {
    const auto time = kMadeUpTime + dated;
    const HostReport report{.sentMs = kNowMs + skew / 1ms, .receivedMs = kNowMs};
    EXPECT_EQ((dated + correctionFor({time, time}, report)).count(), expected.count());
  }
}

TEST(Dating, MovesEveryRecord) {
  auto records = madeUpProfile(1, kMadeUpTime + 900h).records;
  shiftTimes(records, -900h);
  EXPECT_EQ(records, madeUpProfile(1).records);
}

class HostList final : public Inbox {
 public:
  std::size_t receive(const HostRecord& from, const std::vector<CheckedSegment>&) override {
    records_[last = from.host] = from;
    return 0;
  }
  std::vector<HostRecord> hosts() const override {
    std::vector<HostRecord> all;
    all.reserve(records_.size());
    for (const auto& [name, record] : records_) {
      all.push_back(record);
    }
    return all;
  }

  std::string last;

 private:
  std::map<std::string, HostRecord> records_;
};

class OneName : public testing::Test {
 protected:
  // Each contact is the letter of a store and the digit of a run, and takes five seconds.
  std::string namesOf(Namesakes& central, std::initializer_list<const char*> contacts) {
    std::string names;
    for (const auto* contact : contacts) {
      const HostReport report{
          .host = "web",
          .instance = std::string(kStoreIdDigits, contact[0]) + std::string(8, contact[1]),
          .receivedMs = nowMs_ += 5000};
      central.receive({"web", {}, encodeReport(report)}, {});
      names += (names.empty() ? "" : " ") + store_.last;
    }
    return names;
  }

  HostList store_;
  Namesakes central_{store_};
  std::int64_t nowMs_ = kNowMs;
};

TEST_F(OneName, IsKeptThroughRestartsAndReplacements) {
  EXPECT_EQ(namesOf(central_, {"a1", "a1", "a2", "a2", "b1", "b1"}), "web web web web web web");
}

TEST_F(OneName, StaysWithTheFirstHostWhoeverRestarts) {
  EXPECT_EQ(namesOf(central_, {"b1", "a1", "b1", "a1"}), "web web web web~aaaaaa");
  EXPECT_EQ(namesOf(central_, {"b2", "a1", "b2"}), "web web~aaaaaa web");
  Namesakes restarted(store_);
  EXPECT_EQ(namesOf(restarted, {"a1", "b2"}), "web~aaaaaa web");
}

TEST_F(OneName, PassesOnOnceTheFirstHostHasGone) {
  EXPECT_EQ(namesOf(central_, {"a1", "a2", "a1", "a2"}), "web web web web~222222");
  nowMs_ += 60'000;
  EXPECT_EQ(namesOf(central_, {"a2"}), "web");
}

TEST_F(OneName, IsFoundByDaemonsThatEachHearOneHost) {
  Namesakes other(store_);
  for (int round = 0; round < 10; ++round) {
    EXPECT_EQ(namesOf(central_, {"b1"}), "web");
    namesOf(other, {"a1"});
  }
  EXPECT_EQ(store_.last, "web~aaaaaa");
}

}  // namespace
}  // namespace hotframe
