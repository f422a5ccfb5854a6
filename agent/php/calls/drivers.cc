#include "agent/php/calls/drivers.h"

#include <bitset>

#include "agent/php/calls/call_hooks.h"
#include "agent/php/error_log.h"
#include "agent/php/frameworks/signs.h"

namespace hotframe::php {
namespace {

struct Driver {
  std::string_view extension;
  void (*watch)(CallHooks&);
};

constexpr std::array<Driver, 11> kDrivers{{{"pdo", watchPdo},
                                           {"mysqli", watchMysqli},
                                           {"pgsql", watchPgsql},
                                           {"sqlite3", watchSqlite3},
                                           {"curl", watchCurl},
                                           {"standard", watchStreams},
                                           {"soap", watchSoap},
                                           {"memcached", watchMemcached},
                                           {"redis", watchRedis},
                                           {"swoole", watchSwooleClient},
                                           {"openswoole", watchOpenSwooleClient}}};

std::bitset<kDrivers.size()> watchedDrivers;
std::size_t hooksInUse;

void watchNewExtensions() noexcept {
  try {
    CallHooks hooks(hooksInUse);
    for (std::size_t index = 0; index < kDrivers.size(); ++index) {
      if (!watchedDrivers[index] && loadedModule(kDrivers[index].extension) != nullptr) {
        watchedDrivers[index] = true;
        kDrivers[index].watch(hooks);
      }
    }
    watchSessions();
    hooksInUse = hooks.install();
  } catch (const std::bad_alloc& error) {
    logOnce(error.what());
  }
}

// Only on the command line does what it loads stay for as long as the hooks do.
void afterLoading(LiveFrame /*call*/, const zval* /*result*/) noexcept {
  if (view(sapi_module.name) == "cli") {
    watchNewExtensions();
  }
}

}  // namespace

void watchCalls() noexcept {
  watchedDrivers.reset();
  hooksInUse = 0;
  watchFilesOfSettings();
  watchNewExtensions();
  lookAfter<afterLoading>("dl");
}

}  // namespace hotframe::php
