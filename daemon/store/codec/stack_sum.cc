#include "daemon/store/codec/stack_sum.h"

#include <algorithm>
#include <tuple>

namespace hotframe {
namespace {

bool isEarlierInBlock(const Sample& a, const Sample& b) { return a.key() < b.key(); }

void appendOrAdd(std::vector<Sample>& samples, const Sample& sample) {
  if (!samples.empty() && samples.back().key() == sample.key()) {
    samples.back().add(sample);
  } else {
    samples.push_back(sample);
  }
}

void restoreOrder(std::vector<Sample>& samples) {
  auto end = samples.begin();
  for (auto first = samples.begin(); first != samples.end();) {
    const auto last = std::find_if(first, samples.end(),
                                   [&](const Sample& s) { return s.stack != first->stack; });
    if (!std::is_sorted(first, last, isEarlierInBlock)) {
      std::sort(first, last, isEarlierInBlock);
    }
    for (*end = *first++; first != last; ++first) {
      if (end->key() == first->key()) {
        end->add(*first);
      } else {
        *++end = *first;
      }
    }
    ++end;
  }
  samples.erase(end, samples.end());
}

// Goes through one side of a merge, and notes the ids that its stacks get.
class MergeSide {
 public:
  // Both sides' next frames stand on the path to the last one that was taken. The deeper caller has
  // the higher id, and its callee comes first.
  using Order = std::tuple<std::uint64_t, std::uint64_t>;
  static constexpr Order kEnd{UINT64_MAX, UINT64_MAX};

  explicit MergeSide(StackedSamples& part) : part_(part), ids_(part.stacks.size()) { look(); }

  const Frame& frame() const { return frame_; }
  const Order& order() const { return order_; }
  void advance(StackId id) {
    ids_[next_++] = id;
    look();
  }
  void renumberSamples() {
    for (auto& sample : part_.samples) {
      sample.stack = ids_[indexOf(sample.stack)];
    }
  }

 private:
  void look() {
    if (next_ == ids_.size()) {
      order_ = kEnd;
      return;
    }
    frame_ = part_.stacks[StackId{next_}];
    frame_.caller = ids_[indexOf(frame_.caller)];
    order_ = {std::uint64_t{~indexOf(frame_.caller)} << 32 | indexOf(frame_.function),
              std::uint64_t{frame_.line} << 8 | indexOf(frame_.tier)};
  }

  StackedSamples& part_;
  std::vector<StackId> ids_;
  std::uint32_t next_ = 1;
  Frame frame_;
  Order order_;
};

StackedSamples mergeBlocks(StackedSamples a, StackedSamples b) {
  StackedSamples sum;
  sum.stacks.reserve(a.stacks.size() + b.stacks.size());
  MergeSide left(a);
  MergeSide right(b);
  while (left.order() != MergeSide::kEnd || right.order() != MergeSide::kEnd) {
    if (left.order() == right.order()) {
      const auto id = sum.stacks.add(left.frame());
      left.advance(id);
      right.advance(id);
    } else {
      auto& first = left.order() < right.order() ? left : right;
      first.advance(sum.stacks.add(first.frame()));
    }
  }
  left.renumberSamples();
  right.renumberSamples();

  sum.samples.reserve(a.samples.size() + b.samples.size());
  auto next = b.samples.begin();
  for (const auto& sample : a.samples) {
    for (; next != b.samples.end() && isEarlierInBlock(*next, sample); ++next) {
      appendOrAdd(sum.samples, *next);
    }
    appendOrAdd(sum.samples, sample);
  }
  for (; next != b.samples.end(); ++next) {
    appendOrAdd(sum.samples, *next);
  }
  return sum;
}

}  // namespace

void StackSum::add(StackedSamples block) {
  restoreOrder(block.samples);
  parts_.push_back(std::move(block));
  while (parts_.size() > 1 && parts_.end()[-2].bytes() * 2 < parts_.back().bytes() * 3) {
    mergeLastTwo();
  }
}

void StackSum::mergeLastTwo() {
  auto last = std::move(parts_.back());
  parts_.pop_back();
  parts_.back() = mergeBlocks(std::move(parts_.back()), std::move(last));
}

std::size_t StackSum::bytes() const {
  std::size_t bytes = 0;
  for (const auto& part : parts_) {
    bytes += part.bytes();
  }
  return bytes;
}

StackedSamples StackSum::take() {
  while (parts_.size() > 1) {
    mergeLastTwo();
  }
  return parts_.empty() ? StackedSamples{} : std::move(std::exchange(parts_, {}).front());
}

}  // namespace hotframe
