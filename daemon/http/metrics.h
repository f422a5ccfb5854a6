// A daemon's status in Prometheus's text format.
#pragma once

#include "daemon/query/host/answers.h"

namespace hotframe {

inline constexpr const char* kMetricsType = "text/plain; version=0.0.4; charset=utf-8";

std::string toMetrics(const StatusAnswer& status);

}  // namespace hotframe
