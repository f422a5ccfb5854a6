// Sessions in Redis or Memcached. Their save handlers talk to the server without any function of
// PHP, so each thing that the session module asks of one is a call.

#include "agent/core/calls/server_name.h"
#include "agent/php/calls/drivers.h"
#include "agent/php/calls/operation.h"

// A PHP that was built without sessions does not have it.
#if __has_include(<ext/session/php_session.h>)
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

extern "C" {
#include <ext/session/php_session.h>
}

namespace hotframe::php {
namespace {

constexpr std::array kSessionStores{"redis", "rediscluster", "memcached", "memcache"};
std::array<ps_module, kSessionStores.size()> plainSessionStores;

// The key of the session's handle, apart from those of objects.
constexpr std::uint64_t kSession = std::uint64_t{2} << 32;

// Its `detail` is a digest of the setting that its `target` was made from.
Handle& sessionOf(const Operation& operation) {
  Handle& session = operation.state().handles[kSession];
  const zend_ini_entry* setting = iniEntry("session.save_path");
  const std::string_view path = setting != nullptr ? view(setting->value) : "";
  if (const std::uint64_t digest = agent::digestOfText(path); digest != session.detail) {
    session.target = agent::sessionServerName(path);
    session.detail = digest;
  }
  return session;
}

void countSessionCall(Operation& operation, std::string_view name, const auto& hasFailed) {
  const CallSite site = operation.locate({CallKind::kCache, name, sessionOf(operation).target});
  agent::CallAmount amount = operation.run(site);
  Handle& session = operation.state().handles[kSession];
  amount.time += std::exchange(session.prepared, {});
  amount.failed = hasFailed();
  Operation::add(site, amount);
  session.last = site;
}

enum class SessionStep { kRead, kWrite, kTouch, kDestroy, kCheck, kCreate, kClose };

template <std::size_t kStore, auto kMember, SessionStep kStep, typename Result,
          typename... Arguments>
Result onSessionStep(Arguments... arguments) {
  constexpr std::array kNames{"[session read]", "[session write]", "[session touch]",
                              "[session destroy]", "[session check]"};
  Result result{};
  startRequestEarly();  // for session.auto_start
  watchWork(
      [&] { result = (plainSessionStores[kStore].*kMember)(arguments...); },
      [&](Operation& step) {
        if constexpr (kStep == SessionStep::kCreate) {
          // It connects, and may take a lock, for the read that follows.
          const CallSite site = step.siteOf({CallKind::kCache, kNames[0], sessionOf(step).target});
          const agent::Nanos time = step.run(site, 0).time;
          sessionOf(step).prepared = time;
        } else if constexpr (kStep == SessionStep::kClose) {
          // It gives the lock back.
          step.resume(std::exchange(sessionOf(step).last, {}));
        } else {
          // A session that does not exist is an answer.
          countSessionCall(step, kNames[static_cast<std::size_t>(kStep)], [&] {
            return step.threw() || (kStep != SessionStep::kCheck && result != SUCCESS);
          });
        }
      });
  return result;
}

// The module's own stand-ins ask no server, and it knows one of them by its address.
template <std::size_t kStore, auto kMember, SessionStep kStep>
void wrapSessionStep(ps_module& store, const char* standIn = nullptr) {
  auto& slot = store.*kMember;
  if (slot != nullptr &&
      (standIn == nullptr || reinterpret_cast<void*>(slot) != dlsym(RTLD_DEFAULT, standIn))) {
    slot = onSessionStep<kStore, kMember, kStep>;
  }
}

// The kernel refuses to write to read-only memory, where a store would crash the process.
void overwriteIfWritable(const ps_module* place, const ps_module& with) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) == 0) {
    if (write(ends[1], &with, sizeof with) == sizeof with) {
      [[maybe_unused]] const auto written =
          read(ends[0], const_cast<ps_module*>(place), sizeof with);
    }
    std::ranges::for_each(ends, close);
  }
}

template <std::size_t kStore>
void watchSessionStore(const ps_module* found) {
  using Step = SessionStep;
  if (found == nullptr) {
    return;
  }
  ps_module store = *found;
  wrapSessionStep<kStore, &ps_module::s_read, Step::kRead>(store);
  // An extension may stay in memory when Apache reloads.
  if (store.s_read == found->s_read) {
    return;
  }
  plainSessionStores[kStore] = *found;
  wrapSessionStep<kStore, &ps_module::s_write, Step::kWrite>(store);
  wrapSessionStep<kStore, &ps_module::s_destroy, Step::kDestroy>(store);
  wrapSessionStep<kStore, &ps_module::s_close, Step::kClose>(store);
  wrapSessionStep<kStore, &ps_module::s_update_timestamp, Step::kTouch>(
      store, "php_session_update_timestamp");
  wrapSessionStep<kStore, &ps_module::s_validate_sid, Step::kCheck>(store,
                                                                    "php_session_validate_sid");
  wrapSessionStep<kStore, &ps_module::s_create_sid, Step::kCreate>(store, "php_session_create_id");
  overwriteIfWritable(found, store);
}

}  // namespace

// The session module may be a library that is not loaded.
void watchSessions() {
  if (const auto find = reinterpret_cast<const ps_module* (*)(const char*)>(
          dlsym(RTLD_DEFAULT, "_php_find_ps_module"));
      find != nullptr && loadedModule("session") != nullptr) {
    [&]<std::size_t... kStore>(std::index_sequence<kStore...>) {
      (watchSessionStore<kStore>(find(kSessionStores[kStore])), ...);
    }
    (std::make_index_sequence<kSessionStores.size()>());
  }
}

}  // namespace hotframe::php

#else

void hotframe::php::watchSessions() {}

#endif
