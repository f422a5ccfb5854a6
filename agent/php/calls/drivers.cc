#include "agent/php/calls/drivers.h"

#include "agent/php/calls/call_hooks.h"
#include "agent/php/error_log.h"

namespace hotframe::php {

void watchCalls() noexcept {
  try {
    CallHooks hooks;
    for (const auto watch : {watchPdo, watchMysqli, watchPgsql, watchSqlite3, watchCurl,
                             watchStreams, watchSoap, watchSessions, watchMemcached, watchRedis}) {
      watch(hooks);
    }
    hooks.install();
  } catch (const std::bad_alloc& error) {
    logOnce(error.what());
  }
}

}  // namespace hotframe::php
