// Gathers the requests that a watch has asked for, each with its samples of every measure. Agents
// may sample more requests finely than are wanted, so the choice is made here.
#pragma once

#include "daemon/ingest/watch/watch_order.h"
#include "daemon/profile/interner.h"

namespace hotframe {

class Watch {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{64} << 20;
  // For how long after its end it waits for a request.
  static constexpr std::chrono::minutes kPatience{5};

  Watch(std::uint64_t number, WatchOrder order);

  const WatchOrder& order() const { return order_; }
  // Zero once it has ended.
  Duration timeLeft() const;
  bool isOn() const { return timeLeft() > Duration{}; }
  // Requests that began before its end are still taken, until it is ended once more.
  void end();
  bool isTaking() const;
  WatchProgress progress() const;

  // Takes the request if it fits by its own route, or by the one that it is stored under.
  bool take(const Request& request, ContextId stored, bool wasSampledFinely,
            const std::vector<Sample>& samples, const Dictionary& names);
  Profile profile() const { return {names_.dictionary(), records_}; }

 private:
  Time endOfOrder() const;
  bool isFull() const { return names_.bytes() + recordBytes_ > kMaxBytes; }

  const std::uint64_t number_;
  const WatchOrder order_;
  const Time began_ = std::chrono::system_clock::now();
  std::chrono::steady_clock::time_point until_;
  bool isClosed_ = false;
  std::size_t coarse_ = 0;
  Interner names_;
  Records records_;
  std::size_t recordBytes_ = 0;
};

}  // namespace hotframe
