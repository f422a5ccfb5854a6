// What the daemon says to agents, each as a whole frame.
#pragma once

#include "daemon/ingest/watch/watch_order.h"
#include "daemon/store/pause_store.h"

namespace hotframe {

std::string welcomeMessage(std::uint32_t version, const std::string& storeId);
std::string pauseMessage(const std::vector<Pause>& pauses);
std::string watchMessage(const WatchOrder& order, Duration left);
std::string inspectMessage(std::uint64_t token, bool objects);
std::string jitReceiptMessage(const std::string& refusal, std::uint64_t dropped);

}  // namespace hotframe
