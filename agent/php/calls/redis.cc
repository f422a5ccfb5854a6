// phpredis. Each method is a command, except those that are listed as local.

#include <algorithm>

#include "agent/core/calls/server_name.h"
#include "agent/php/calls/call_hooks.h"
#include "agent/php/calls/drivers.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

constexpr zend_long kUsualRedisPort = 6379;

std::string inCapitals(std::string_view word) {
  std::string capitals(word);
  for (char& c : capitals) {
    c = route::isLower(c) ? static_cast<char>(c - 'a' + 'A') : c;
  }
  return capitals;
}

// False is also the answer for a missing key.
void countRedisCommand(Call& call, std::string_view command) {
  const CallSite site = call.locate({CallKind::kCache, command, call.handle().target});
  agent::CallAmount amount = call.run(site);
  amount.failed = call.threw();
  Call::add(site, amount);
}

void onRedisCommand(Call& call) { countRedisCommand(call, call.label()); }

void onRawRedisCommand(Call& call) {
  constexpr std::size_t kLongestCommand = 24;
  const std::string_view word = call.text(0);
  const auto fits = [](char c) { return route::isLetter(c) || c == '.' || c == '_'; };
  const bool isCommand = word.size() <= kLongestCommand && std::ranges::all_of(word, fits);
  countRedisCommand(call, isCommand ? inCapitals(word) : "");
}

void onRedisConnect(Call& call) {
  std::string target =
      agent::serverName(call.text(0), call.number(1) != 0 ? call.number(1) : kUsualRedisPort);
  call.count({CallKind::kCache, kConnect, target});
  call.newHandle(call.receiver()).target = std::move(target);
}

// Since release 6 it may be given a server, to which the first command connects.
void onRedisConstruct(Call& call) {
  Handle& handle = call.newHandle(call.receiver());
  if (Z_TYPE(call.argument(0)) == IS_ARRAY) {
    const zval* host = zend_hash_str_find_deref(Z_ARR(call.argument(0)), ZEND_STRL("host"));
    const zval* port = zend_hash_str_find_deref(Z_ARR(call.argument(0)), ZEND_STRL("port"));
    handle.target = agent::serverName(host != nullptr ? Call::textOf(*host) : "127.0.0.1",
                                      port != nullptr ? Call::numberOf(*port) : kUsualRedisPort);
  }
}

// A cluster goes by its first seed.
void onClusterConstruct(Call& call) {
  const zval* seed = Z_TYPE(call.argument(1)) == IS_ARRAY
                         ? zend_hash_index_find_deref(Z_ARR(call.argument(1)), 0)
                         : nullptr;
  std::string target = agent::serverName(seed != nullptr ? Call::textOf(*seed) : call.text(0));
  call.count({CallKind::kCache, kConnect, target});
  call.newHandle(call.receiver()).target = std::move(target);
}

bool isLocalToRedis(std::string_view method) {
  return method.starts_with('_') ||
         route::isListed(method,
                         "clearlasterror cleartransferredbytes close getauth getdbnum gethost "
                         "getlasterror getmode getoption getpersistentid getport getreadtimeout "
                         "gettimeout gettransferredbytes isconnected pipeline servername "
                         "serverversion setoption");
}

// A command comes before its aliases, and gives them its name.
void addCommands(CallHooks& hooks, std::string_view className) {
  zend_class_entry* type = CallHooks::findClass(className);
  if (type == nullptr) {
    return;
  }
  void* entry = nullptr;
  ZEND_HASH_FOREACH_PTR(&type->function_table, entry) {
    const auto* method = static_cast<const zend_internal_function*>(entry);
    if (const std::string_view name = view(method->function_name); !isLocalToRedis(name)) {
      hooks.add(*method, onRedisCommand, inCapitals(name));
    }
  }
  ZEND_HASH_FOREACH_END();
}

}  // namespace

void watchRedis(CallHooks& hooks) {
  hooks.add("redis::__construct", onRedisConstruct);
  hooks.add("redis::connect redis::pconnect", onRedisConnect);
  hooks.add("redis::rawcommand", onRawRedisCommand);
  hooks.add("rediscluster::__construct", onClusterConstruct);
  addCommands(hooks, "redis");
  addCommands(hooks, "rediscluster");
}

}  // namespace hotframe::php
