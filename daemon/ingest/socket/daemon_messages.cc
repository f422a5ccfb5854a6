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

// The longest text that every path of the route has. A name that is no path may come of any.
std::string_view signOf(std::string_view route) {
  if (route == "/" || route.starts_with("/?")) {
    return "/";
  }
  std::string_view longest;
  for (auto rest = route.substr(0, route.starts_with('/') ? route.find_first_of("(*[") : 0);
       !rest.empty();) {
    const auto end = rest.find_first_of("{?");
    auto fixed = rest.substr(0, end);
    fixed = fixed.substr(0, fixed.find_last_not_of('/') + 1);
    longest = fixed.size() > longest.size() ? fixed : longest;
    const auto close = end != rest.npos && rest[end] == '{' ? rest.find('}', end) : rest.npos;
    rest = close != rest.npos ? rest.substr(close + 1) : "";
  }
  return longest;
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
  out.set_path(std::string(signOf(splitMethod(out.route()).second)));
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
