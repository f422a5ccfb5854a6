// The model's units, and sums that cannot overflow.
#pragma once

#include <chrono>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

namespace hotframe {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::sys_time<Duration>;
using Second = std::chrono::sys_seconds;

__extension__ using Int128 = __int128;

// A whole number of some measure's units: nanoseconds, bytes or calls. Any time is an amount, but
// only code that knows the measure may take an amount for a time.
//
// A large fleet's nanoseconds fill 64 bits within hours, so it has 128. What is sent or stored has
// only 63, and so no sum can overflow.
class [[gnu::packed, gnu::aligned(8)]] Amount {
 public:
  constexpr Amount() = default;
  constexpr explicit Amount(Int128 count) : count_(count) {}
  template <typename Ratio>
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Amount(std::chrono::duration<std::int64_t, Ratio> time)
      : count_(Duration(time).count()) {}

  // The most that one record can have when it is stored.
  static constexpr Amount maxStored() { return Amount(INT64_MAX); }

  constexpr Int128 exact() const { return count_; }
  constexpr double real() const { return static_cast<double>(count_); }
  // These two stop at maxStored, so they are for one record and not for a question's sums.
  constexpr std::int64_t count() const {
    return count_ > INT64_MAX ? INT64_MAX : static_cast<std::int64_t>(count_);
  }
  constexpr Duration time() const { return Duration(count()); }

  friend constexpr bool operator==(Amount a, Amount b) { return a.count_ == b.count_; }
  friend constexpr auto operator<=>(Amount a, Amount b) { return a.exact() <=> b.exact(); }
  // Compilers make slow code of these from the three-way comparison.
  friend constexpr bool operator<(Amount a, Amount b) { return a.count_ < b.count_; }
  friend constexpr bool operator>(Amount a, Amount b) { return a.count_ > b.count_; }
  friend constexpr bool operator>=(Amount a, Amount b) { return a.count_ >= b.count_; }
  friend constexpr Amount operator-(Amount a) { return Amount(-a.count_); }
  friend constexpr Amount operator-(Amount a, Amount b) { return Amount(a.count_ - b.count_); }
  friend constexpr Amount operator/(Amount a, std::int64_t b) { return Amount(a.count_ / b); }

 private:
  Int128 count_ = 0;
};

inline void addTo(Amount& sum, Amount more) { sum = Amount(sum.exact() + more.exact()); }

// These come from untrusted peers and are never negative, so their sums saturate.
inline void addTo(Duration& sum, Duration more) {
  sum = more > Duration::max() - sum ? Duration::max() : sum + more;
}

inline void addTo(std::uint64_t& sum, std::uint64_t more) {
  constexpr auto kLargest = std::numeric_limits<std::uint64_t>::max();
  sum = more > kLargest - sum ? kLargest : sum + more;
}

// The factor is not negative.
inline Amount scaled(Amount weight, double factor) {
  constexpr double kLargest = 1e27;  // A hundred billion of these still add up.
  const double product = weight.real() * factor;
  return Amount(static_cast<Int128>(product < kLargest ? std::rint(product) : kLargest));
}

// A template, so that it takes no duration away from the function for those.
double toSeconds(std::same_as<Amount> auto time) { return time.real() / 1e9; }

inline Second secondOf(Time time) { return std::chrono::floor<std::chrono::seconds>(time); }

}  // namespace hotframe
