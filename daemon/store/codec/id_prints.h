// A few bytes that stand for a request's id or its trace's. Stores keep them for longer than the
// requests, to tell one that was not kept from one that never was.
#pragma once

#include "daemon/profile/profile.h"

namespace hotframe {

std::string printOf(std::string_view id);
// One after the other. A print is so long that searching for it at any offset does no harm.
std::string printsOf(const std::vector<Request>& requests);

}  // namespace hotframe
