// Finds the request that a user means by a key, an id, a trace id, or the start of either id.
#pragma once

#include "daemon/store/source.h"

namespace hotframe {

// Of more requests with one id or trace, only the slowest are found.
inline constexpr std::size_t kMostNamesakes = 1000;

// Names this request alone, also if another has its id.
std::string keyOf(const Request& request);

// With their timelines, and the slowest first. There are several if they share the id or the trace.
// Throws NotFoundError, or UsageError for the start of several ids.
Selection findNamedRequests(const Source& source, const std::string& name);

}  // namespace hotframe
