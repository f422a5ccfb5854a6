#include "daemon/ingest/socket/daemon_messages.h"

#include "daemon/profile/method.h"
#include "proto/agent.pb.h"
#include "proto/framing.h"

namespace hotframe {
namespace {

std::string framed(const wire::DaemonMessage& message) {
  const auto body = message.SerializeAsString();
  const auto header = wire::encodeHeader(static_cast<std::uint32_t>(body.size()));
  return std::string(header.begin(), header.end()) + body;
}

}  // namespace

std::string welcomeMessage(std::uint32_t version, const std::string& storeId) {
  wire::DaemonMessage message;
  message.mutable_welcome()->set_protocol_version(version);
  message.mutable_welcome()->set_store_id(storeId);
  return framed(message);
}

std::string pauseMessage(const std::vector<Pause>& pauses) {
  wire::DaemonMessage message;
  auto& out = *message.mutable_pause();
  for (const auto& pause : pauses) {
    if (pause.service) {
      out.add_services(*pause.service);
    } else {
      out.set_all(true);
    }
  }
  return framed(message);
}

std::string watchMessage(const WatchOrder& order, Duration left) {
  wire::DaemonMessage message;
  auto& out = *message.mutable_watch();
  out.set_for_ns(left.count());
  out.set_service(order.selector.service.value_or(""));
  out.set_route(order.selector.route.value_or(""));
  // A name that is no path may come of any.
  if (const auto route = splitMethod(out.route()).second; route.starts_with('/')) {
    const auto fixed = route.substr(0, route.find_first_of("{?(*"));
    out.set_path(std::string(fixed.substr(0, fixed.find_last_not_of('/') + 1)));
  }
  out.set_id(order.id);
  return framed(message);
}

std::string inspectMessage(std::uint64_t token, bool objects) {
  wire::DaemonMessage message;
  message.mutable_inspect()->set_token(token);
  message.mutable_inspect()->set_objects(objects);
  return framed(message);
}

std::string jitReceiptMessage(const std::string& refusal, std::uint64_t dropped) {
  wire::DaemonMessage message;
  message.mutable_jit_receipt()->set_refusal(refusal);
  message.mutable_jit_receipt()->set_dropped(dropped);
  return framed(message);
}

}  // namespace hotframe
