// Sends the store's queue to Pyroscope or to a receiver of OpenTelemetry's protocol, as profiles. A
// segment leaves the queue when the receiver has taken or refused each of those.
#pragma once

#include <deque>

#include "daemon/fleet/courier.h"
#include "daemon/formats/excerpt.h"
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

 private:
  bool sendBatch() override;
  void sendFirstProfile();
  // None if it is too large.
  std::optional<HttpRequest> requestFor(const Excerpt& profile) const;
  void addProfile(Excerpt profile);
  void warn(const std::string& text);

  const PushKind kind_;
  Outbox& outbox_;

  // The thread's own. They outlast a failure and a reload, so that nothing is sent twice for those.
  Unsent unsent_;
  std::size_t opened_ = 0;  // of its segments
  std::deque<Excerpt> profiles_;
  std::uint32_t made_ = 0;
  Clock::time_point nextWarning_;
};

}  // namespace hotframe
