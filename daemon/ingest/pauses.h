// Which services are paused. Changes go to the store first and then to the agents. Any thread may
// call it.
#pragma once

#include <mutex>

#include "daemon/ingest/ingest.h"

namespace hotframe {

class Pauses {
 public:
  static constexpr std::size_t kMaxPauses = 64;

  Pauses(PauseStore& store, Ingest& ingest)
      : store_(store), ingest_(ingest), pauses_(store.pauses()) {}

  // Replaces an earlier pause of the same service.
  void add(const Pause& pause);
  // Ends one service's pause, or every pause. Returns those that it ended.
  std::vector<Pause> resume(const std::optional<std::string>& service);
  void expire(Time now);

  std::vector<Pause> current() const;

 private:
  void change(std::vector<Pause> pauses);

  PauseStore& store_;
  Ingest& ingest_;
  mutable std::mutex mutex_;
  std::vector<Pause> pauses_;
};

}  // namespace hotframe
