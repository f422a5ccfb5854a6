// The model's units, and sums that cannot overflow.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>

namespace hotframe {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::sys_time<Duration>;
using Second = std::chrono::sys_seconds;

// A whole number of some measure's units: nanoseconds, bytes or calls. Any time is an amount, but
// only code that knows the measure may take an amount for a time.
class Amount {
 public:
  constexpr Amount() = default;
  constexpr explicit Amount(std::int64_t count) : count_(count) {}
  template <typename Ratio>
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Amount(std::chrono::duration<std::int64_t, Ratio> time)
      : count_(Duration(time).count()) {}

  static constexpr Amount max() { return Amount(std::numeric_limits<std::int64_t>::max()); }
  constexpr std::int64_t count() const { return count_; }
  constexpr Duration time() const { return Duration(count_); }

  friend constexpr bool operator==(Amount a, Amount b) { return a.count_ == b.count_; }
  friend constexpr auto operator<=>(Amount a, Amount b) { return a.count_ <=> b.count_; }
  friend constexpr Amount operator-(Amount a) { return Amount(-a.count_); }
  friend constexpr Amount operator-(Amount a, Amount b) { return Amount(a.count_ - b.count_); }
  friend constexpr Amount operator/(Amount a, std::int64_t b) { return Amount(a.count_ / b); }

 private:
  std::int64_t count_ = 0;
};

// Weights and counts come from untrusted peers and are never negative, so sums saturate.
inline void addTo(Amount& sum, Amount more) {
  sum = more > Amount::max() - sum ? Amount::max() : Amount(sum.count() + more.count());
}

inline void addTo(Duration& sum, Duration more) {
  sum = more > Duration::max() - sum ? Duration::max() : sum + more;
}

inline void addTo(std::uint64_t& sum, std::uint64_t more) {
  constexpr auto kLargest = std::numeric_limits<std::uint64_t>::max();
  sum = more > kLargest - sum ? kLargest : sum + more;
}

// The factor is not negative.
inline Amount scaled(Amount weight, double factor) {
  const double exact = static_cast<double>(weight.count()) * factor;
  return exact < static_cast<double>(Amount::max().count()) ? Amount(std::llrint(exact))
                                                            : Amount::max();
}

inline Second secondOf(Time time) { return std::chrono::floor<std::chrono::seconds>(time); }

}  // namespace hotframe
