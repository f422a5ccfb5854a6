// Sends the store's queue to Pyroscope or to a receiver of OpenTelemetry's protocol, as profiles. A
// segment leaves the queue when the receiver has taken or refused each of those.
#pragma once

#include <deque>

#include "daemon/fleet/courier.h"
#include "daemon/formats/pyroscope.h"
#include "daemon/store/outbox.h"

namespace hotframe {

enum class PushKind : std::uint8_t { kPyroscope, kOtlp };

// They are the names of the cursors too, which are stored.
inline constexpr std::array<const char*, 2> kPushNames{"pyroscope", "otlp"};

class Pusher final : public Courier {
 public:
  Pusher(PushKind kind, Outbox& outbox)
      : Courier("push", &Counters::pushFailures), kind_(kind), outbox_(outbox) {}
  ~Pusher() override { stop(); }

  const char* name() const { return kPushNames.at(indexOf(kind_)); }
  const Outbox& outbox() const { return outbox_; }

 private:
  struct Waiting {
    Excerpt excerpt;
    pyroscope::PprofFile pprof;
  };
  // A receiver works on each of a request's profiles before it answers.
  static constexpr std::size_t kMaxProfiles = 512;

  bool sendBatch() override;
  void sendProfiles();
  HttpRequest requestFor(std::size_t profiles) const;
  // Puts it first in line, in parts if it is too large.
  void addProfile(Excerpt profile);
  void addHalves(const Excerpt& profile);
  void warn(const std::string& text);

  const PushKind kind_;
  Outbox& outbox_;

  // The thread's own. They outlast a failure and a reload, so that nothing is sent twice for those.
  Unsent unsent_;
  std::size_t opened_ = 0;  // of its segments
  std::deque<Waiting> profiles_;
  std::size_t mostProfiles_ = kMaxProfiles;  // in the next request
  std::uint32_t made_ = 0;
  Clock::time_point nextWarning_;
};

}  // namespace hotframe
