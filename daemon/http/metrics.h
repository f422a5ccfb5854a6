// A daemon's status, and what the routes have done, in Prometheus's text format.
#pragma once

#include "daemon/profile/traffic.h"
#include "daemon/query/host/answers.h"

namespace hotframe {

inline constexpr const char* kMetricsType = "text/plain; version=0.0.4; charset=utf-8";

std::string toMetrics(const StatusAnswer& status);
// Its names must be printable.
std::string toMetrics(const Traffic& traffic);

}  // namespace hotframe
