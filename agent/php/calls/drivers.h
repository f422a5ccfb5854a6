// The extensions whose calls are counted. Each has a file of its name.
#pragma once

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
void watchSessions();
void watchFilesOfSettings() noexcept;

}  // namespace hotframe::php
