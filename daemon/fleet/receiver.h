// The central end of forwarding. It keeps nothing itself: all that it knows is in the store.
#pragma once

#include "daemon/net/server.h"
#include "daemon/store/forwarding.h"

namespace hotframe {

// For a sender that has been let in. `tiedHost` is the only host that it may write as, or "".
Route routeBatch(Inbox& inbox, const HttpRequest& request, const std::string& tiedHost,
                 const TrafficSink& onStored = {});

}  // namespace hotframe
