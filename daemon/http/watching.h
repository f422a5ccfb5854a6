// The commands and questions behind "hotframe watch". All but the first name a watch by its number.
#pragma once

#include "daemon/http/host.h"
#include "daemon/query/answers.h"

namespace hotframe {

WatchAnswer beginWatch(const Host& host, const Parameters& parameters);
WatchAnswer endWatch(const Host& host, const Parameters& parameters);
WatchAnswer watchProgress(const Host& host, const Parameters& parameters);
RequestsAnswer watchedRequests(const Host& host, const Parameters& parameters);
std::string watchedRecording(const Host& host, const Parameters& parameters);

}  // namespace hotframe
