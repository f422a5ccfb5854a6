// A driver counts the calls of one PHP extension, such as PDO or curl. Each has a file of its own.
#pragma once

#include <string>

namespace hotframe::php {

class CallHooks;

// Once all extensions have started, and before the JIT, which builds handlers into its code.
void watchCalls() noexcept;

void watchPdo(CallHooks& hooks);
void watchMysqli(CallHooks& hooks);
void watchPgsql(CallHooks& hooks);
void watchSqlite3(CallHooks& hooks);
void watchCurl(CallHooks& hooks);
void watchStreams(CallHooks& hooks);
void watchSoap(CallHooks& hooks);
void watchRedis(CallHooks& hooks);
void watchMemcached(CallHooks& hooks);
void watchSwooleClient(CallHooks& hooks);
void watchOpenSwooleClient(CallHooks& hooks);
void watchSessions();
void watchFilesOfSettings() noexcept;

// Swoole has a copy of each of curl's functions, whose name starts with `prefix`. At any time it
// may put those in the place of PHP's, and so of the hooks. The second function puts hooks back.
void watchCurlOfSwoole(CallHooks& hooks, const std::string& prefix);
void followCurlOfSwoole() noexcept;

}  // namespace hotframe::php
