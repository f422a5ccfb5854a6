#include "daemon/profile/tally.h"

#include <tuple>

#include "daemon/profile/content_index.h"

namespace hotframe {
namespace {

auto keyOf(const Sample& s) { return s.key(); }
auto keyOf(const Loss& loss) { return std::tuple(loss.time, loss.context, loss.cause); }
auto keyOf(const RequestTotal& total) { return std::tuple(total.time, total.context); }
auto keyOf(const Speed& speed) { return std::tuple(speed.time, speed.context); }

std::uint64_t packed(auto high, auto low) {
  return std::uint64_t{indexOf(high)} << 32 | indexOf(low);
}

std::size_t hashOfKey(const Sample& s) {
  return absl::HashOf(s.time.time_since_epoch().count(), packed(s.context, s.stack),
                      packed(s.opcode, s.state));
}
std::size_t hashOfKey(const Loss& loss) {
  return absl::HashOf(loss.time.time_since_epoch().count(), packed(loss.context, loss.cause));
}
std::size_t hashOfKey(const auto& record) {
  return absl::HashOf(record.time.time_since_epoch().count(), record.context);
}

struct RecordKeys {
  static std::size_t hash(const auto& record) { return hashOfKey(record); }
  static bool equal(const auto& a, const auto& b) { return keyOf(a) == keyOf(b); }
};

template <typename Record>
class Positions {
 public:
  explicit Positions(std::vector<Record>& records) : records_(records), index_(records) {}

  void reserve(std::size_t records) {
    records_.reserve(records);
    index_.reserve(records);
  }

  // The earlier record with the same key, or null after appending this one as the first.
  Record* findOrAppend(const Record& record) {
    const auto next = static_cast<std::uint32_t>(records_.size());
    const auto position = index_.findOrAdd(record, [&] {
      records_.push_back(record);
      return next;
    });
    return position == next ? nullptr : &records_[position];
  }

 private:
  std::vector<Record>& records_;
  ContentIndex<std::uint32_t, std::vector<Record>, RecordKeys> index_;
};

}  // namespace

struct Tally::State {
  Records records;
  Positions<Sample> samples{records.samples};
  Positions<Loss> losses{records.losses};
  Positions<RequestTotal> requestTotals{records.requestTotals};
  Positions<Speed> speeds{records.speeds};
  // By state. Neighbours often add up, which then takes no look-up.
  std::array<std::size_t, kStateNames.size()> lastSample{};
  std::size_t buckets = 0;
  // A tally that is used again is likely to grow as large, and growing is slow.
  std::size_t samplesBefore = 0;
};

Tally::Tally() : state_(std::make_unique<State>()) {}
Tally::~Tally() = default;

void Tally::add(const Sample& sample) {
  if (state_->samplesBefore > 0) {
    state_->samples.reserve(std::exchange(state_->samplesBefore, 0));
  }
  auto& all = state_->records.samples;
  auto& last = state_->lastSample[indexOf(sample.state) % kStateNames.size()];
  auto* const sum = last < all.size() && all[last].key() == sample.key()
                        ? &all[last]
                        : state_->samples.findOrAppend(sample);
  last = sum != nullptr ? sum - all.data() : all.size() - 1;
  if (sum != nullptr) {
    sum->add(sample);
  }
}

void Tally::add(const Loss& loss) {
  if (auto* sum = state_->losses.findOrAppend(loss)) {
    addTo(sum->weight, loss.weight);
    addTo(sum->requests, loss.requests);
  }
}

void Tally::add(const RequestTotal& total) {
  if (auto* sum = state_->requestTotals.findOrAppend(total)) {
    const auto before = sum->stats.histogram.size();
    sum->stats.merge(total.stats);
    state_->buckets += sum->stats.histogram.size() - before;
  } else {
    state_->buckets += total.stats.histogram.size();
  }
}

void Tally::add(const Speed& speed) {
  if (auto* sum = state_->speeds.findOrAppend(speed)) {
    addTo(sum->cpu, speed.cpu);
    addTo(sum->work, speed.work);
    addTo(sum->error, speed.error);
  }
}

std::size_t Tally::size() const {
  const auto& records = state_->records;
  return records.samples.size() + records.losses.size() + records.requestTotals.size() +
         records.speeds.size();
}

std::size_t Tally::bytes() const {
  constexpr std::size_t kBucketBytes = 64;
  return size() * 2 * sizeof(Sample) + state_->records.requestTotals.size() * sizeof(RequestTotal) +
         state_->buckets * kBucketBytes;
}

Records Tally::take() {
  auto records = std::move(std::exchange(state_, std::make_unique<State>())->records);
  state_->samplesBefore = records.samples.size() + records.samples.size() / 8;
  return records;
}

}  // namespace hotframe
