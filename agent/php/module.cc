// The extension's entry point, and PHP's life cycle as calls into the rest.

#include <new>
#include <utility>

#include "agent/php/calls/call_state.h"
#include "agent/php/calls/drivers.h"
#include "agent/php/frameworks/frameworks.h"
#include "agent/php/hooks.h"
#include "agent/php/info.h"
#include "agent/php/interrupts.h"
#include "agent/php/line_sharers.h"
#include "agent/php/opcache_jit.h"
#include "agent/php/process_calls.h"
#include "agent/php/request_life.h"
#include "agent/php/servers/servers.h"
#include "agent/php/stand_in.h"
#include "agent/php/user_functions.h"
#include "agent/php/web_request.h"

#ifdef ZTS
ZEND_TSRMLS_CACHE_DEFINE()
#endif

namespace hotframe::php {
namespace {

// PHP allocates one for each of its threads.
struct ThreadGlobals {
  RequestLife life;
  bool isStarted = false;  // the present request
  bool isProfiled = false;
  std::unique_ptr<CallState> calls;  // from the first call on
};
struct Globals {
  alignas(ThreadGlobals) std::array<std::byte, sizeof(ThreadGlobals)> bytes;
};

#ifdef ZTS
ts_rsrc_id globals;
#else
Globals globals;
#endif

ThreadGlobals& threadGlobals() noexcept {
#ifdef ZTS
  return *TSRMG_BULK_STATIC(globals, ThreadGlobals*);
#else
  return *std::launder(reinterpret_cast<ThreadGlobals*>(&globals));
#endif
}

void createGlobals(void* memory) {
#ifdef ZTS
  ZEND_TSRMLS_CACHE_UPDATE();
#endif
  new (memory) ThreadGlobals;
}

// The last sampler to go ends the agent's threads, after they have delivered what is left.
void destroyGlobals(void* memory) { static_cast<ThreadGlobals*>(memory)->~ThreadGlobals(); }

decltype(zend_post_startup_cb) previousPostStartup;

// Opcache starts the JIT once this has returned.
zend_result afterStartup() {
  watchEngine();
  watchCalls();
  watchEventLoops();
  watchFrankenPhp();
  watchSwoole();
  MemoryWatch::prepare();
  watchJitFiles(currentThread().configuration().nativeFromStart());
  return previousPostStartup != nullptr ? std::exchange(previousPostStartup, nullptr)() : SUCCESS;
}

zend_result startModule(int /*type*/, int moduleNumber) {
  try {
    Configuration::captureEnvironment();
  } catch (const std::bad_alloc& error) {
    logOnce(error.what());
  }
  Configuration::registerIniEntries(moduleNumber);
  RequestLife::watchForks();
  takePcntlOutOfTheChain();
  installInterruptHandler([] {
    noticeSwooleCallback();
    currentThread().onInterrupt();
  });
  wrapProcessCalls();
  watchFrameworks();
  watchFibers();
  watchRoadRunner();
  watchErrors();
  startNumberingLineSharers();
  watchSentStatus([](std::uint32_t status) { currentThread().statusSent(status); });
  previousPostStartup = std::exchange(zend_post_startup_cb, afterStartup);
  return SUCCESS;
}

// After an Apache reload, a hook left in place would become its own predecessor.
zend_result stopModule(int /*type*/, int moduleNumber) {
  keepJitFiles();  // which removes a perf map that only the agent asked for
  removeEngineWorkHooks();
  stopWatchingErrors();
  stopNumberingLineSharers();
  removeInterruptHandler();
  zend_unregister_ini_entries(moduleNumber);
  return SUCCESS;
}

zend_result startRequest(int /*type*/, int /*moduleNumber*/) {
#ifdef ZTS
  ZEND_TSRMLS_CACHE_UPDATE();
#endif
  ThreadGlobals& thread = threadGlobals();
  if (std::exchange(thread.isStarted, true)) {
    return SUCCESS;
  }
  thread.isProfiled = thread.life.startRequest();
  if (thread.calls) {
    ++thread.calls->request;
  }
  if (thread.isProfiled) {
    installEngineWorkHooks();
  }
  keepJitFiles();
  return SUCCESS;
}

// The last moment at which the request's functions can be named.
zend_result stopRequest(int /*type*/, int /*moduleNumber*/) {
  currentThread().strands().stopScript();
  currentThread().stopRequest();
  return SUCCESS;
}

// Writing the session and freeing the request's objects come before this, and count as its time.
zend_result afterRequest() {
  currentThread().strands().stopScript();  // an extension may have run coroutines since
  currentThread().endRequest();
  threadGlobals().isStarted = false;
  return SUCCESS;
}

// clang-format off
zend_module_entry moduleEntry = {
  STANDARD_MODULE_HEADER,
  "hotframe", userFunctions(),
  startModule, stopModule, startRequest, stopRequest, printInfo,
  HOTFRAME_VERSION,
  sizeof(Globals), &globals, createGlobals, destroyGlobals, afterRequest,
  STANDARD_MODULE_PROPERTIES_EX
};
// clang-format on

}  // namespace

RequestLife& currentThread() noexcept { return threadGlobals().life; }

bool isProfiled() noexcept { return threadGlobals().isProfiled; }

void startRequestEarly() noexcept {
  if (PG(during_request_startup)) {
    startRequest(MODULE_PERSISTENT, moduleEntry.module_number);
  }
}

CallState* callState() noexcept {
  ThreadGlobals& thread = threadGlobals();
  if (thread.isProfiled && !thread.calls) [[unlikely]] {
    thread.calls.reset(new (std::nothrow) CallState);
  }
  return thread.isProfiled ? thread.calls.get() : nullptr;
}

}  // namespace hotframe::php

extern "C" __attribute__((visibility("default"))) zend_module_entry* get_module() {
  zend_module_entry* standIn = hotframe::php::standInFor(hotframe::php::moduleEntry);
  if (standIn != nullptr) {
    return standIn;
  }
#ifdef ZTS
  ZEND_TSRMLS_CACHE_UPDATE();  // a built-in pcntl starts before this extension has its globals
#endif
  hotframe::php::takePcntlOutOfTheChain();
  return &hotframe::php::moduleEntry;
}
