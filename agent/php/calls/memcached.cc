// The Memcached extension. A persistent client has its servers from an earlier request, so the
// extension is asked for them.

#include "agent/core/calls/server_name.h"
#include "agent/php/calls/call_hooks.h"
#include "agent/php/calls/drivers.h"
#include "agent/php/calls/question.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

zend_internal_function* memcachedServers;
zend_internal_function* memcachedServerOfKey;
zend_internal_function* memcachedResultCode;

std::string nameOfMemcachedServer(const zval& server) {
  if (Z_TYPE(server) != IS_ARRAY) {
    return {};
  }
  const zval* host = zend_hash_str_find(Z_ARR(server), ZEND_STRL("host"));
  const zval* port = zend_hash_str_find(Z_ARR(server), ZEND_STRL("port"));
  return host != nullptr && port != nullptr
             ? agent::serverName(Call::textOf(*host), Call::numberOf(*port))
             : std::string();
}

// Its `detail` is the number of servers, or 0 if they are yet to be asked for.
const Handle& clientOf(const Call& call) {
  Handle& client = call.handle();
  if (client.detail == 0) {
    std::vector<std::string> servers;
    forEachElement(Question(memcachedServers, call.receiver()).answer(),
                   [&](const zval& server) { servers.push_back(nameOfMemcachedServer(server)); });
    client.detail = servers.size();
    client.target = agent::poolName(std::move(servers));
  }
  return client;
}

// A missing key, or one that is there already, is an answer.
bool memcachedFailed(const Call& call) {
  enum Code : zend_long {
    kSuccess = 0,
    kExists = 12,
    kNotStored = 14,
    kNotFound = 16,
    kEnd = 21,
    kBuffered = 32
  };
  if (!call.failed() || call.threw()) {
    return call.threw();
  }
  const zend_long code = Call::numberOf(Question(memcachedResultCode, call.receiver()).answer());
  return code != kSuccess && code != kExists && code != kNotStored && code != kNotFound &&
         code != kEnd && code != kBuffered;
}

// `kKey` is the argument that chooses the server.
template <std::uint32_t kKey>
void onMemcachedCommand(Call& call) {
  const Handle& client = clientOf(call);
  std::string chosen;
  if (client.detail > 1 && !call.text(kKey).empty()) {
    chosen = nameOfMemcachedServer(
        Question(memcachedServerOfKey, call.receiver(), {call.argument(kKey)}).answer());
  }
  const CallSite site =
      call.locate({CallKind::kCache, call.label(), chosen.empty() ? client.target : chosen});
  agent::CallAmount amount = call.run(site);
  amount.failed = memcachedFailed(call);
  Call::add(site, amount);
  call.handle().last = site;
}

void onMemcachedFetch(Call& call) { call.resume(call.handle().last); }

void onMemcachedServers(Call& call) { call.newHandle(call.receiver()); }

}  // namespace

void watchMemcached(CallHooks& hooks) {
  memcachedServers = builtInFunction("memcached::getserverlist");
  memcachedServerOfKey = builtInFunction("memcached::getserverbykey");
  memcachedResultCode = builtInFunction("memcached::getresultcode");
  hooks.add(
      "memcached::__construct memcached::addserver memcached::addservers "
      "memcached::resetserverlist",
      onMemcachedServers);
  hooks.add("memcached::fetch memcached::fetchall", onMemcachedFetch);
  hooks.add("memcached::cas memcached::casbykey", onMemcachedCommand<1>, "CAS");
  for (std::string_view commands =
           "ADD APPEND DECREMENT DELETE DELETEMULTI FLUSH GET GETALLKEYS GETDELAYED GETMULTI "
           "GETSTATS GETVERSION INCREMENT PREPEND REPLACE SET SETMULTI TOUCH";
       !commands.empty();) {
    const std::string_view command = route::takeUntil(commands, ' ');
    std::string method = "memcached::";
    std::ranges::transform(command, std::back_inserter(method), route::toLower);
    hooks.add(method, onMemcachedCommand<0>, command);
    hooks.add(method + "bykey", onMemcachedCommand<0>, command);
  }
}

}  // namespace hotframe::php
