// phpredis. Each method is a command, except those that are listed as local.

#include <algorithm>

#include "agent/core/calls/server_name.h"
#include "agent/php/calls/call_hooks.h"
#include "agent/php/calls/drivers.h"
#include "agent/php/calls/question.h"
#include "agent/php/frameworks/live_values.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

constexpr zend_long kUsualRedisPort = 6379;

constexpr zend_long kPipelineMode = 2;

zend_internal_function* redisMode;

zend_long modeOf(const Call& call) {
  return redisMode != nullptr && instanceof_function(call.receiver()->ce, redisMode->scope)
             ? Call::numberOf(Question(redisMode, call.receiver()).answer())
             : -1;
}

std::vector<Queued>& pipelineOf(const Call& call) {
  return call.state().pipelines[call.receiver()->handle];
}

// A command in a pipeline counts when it is sent. False if there is no room to remember it.
bool enqueue(const Call& call, const CallSite& site, const agent::CallAmount& amount) {
  constexpr std::size_t kMostSites = 256;
  std::vector<Queued>& pipeline = pipelineOf(call);
  const auto equal = std::ranges::find_if(pipeline, [&](const Queued& queued) {
    return queued.site.stack == site.stack && queued.site.names == site.names;
  });
  if (equal != pipeline.end()) {
    equal->amount.time += amount.time;
    equal->amount.calls += amount.calls;
  } else if (pipeline.size() < kMostSites) {
    pipeline.push_back({site, amount});
  } else {
    return false;
  }
  return true;
}

// A RedisArray makes its clients itself, and calls their methods.
std::string_view serverOf(const Call& call) {
  const LiveFrame caller = LiveFrame::top().caller();
  return call
      .handleOf(caller.className() == "RedisArray" ? caller.self().object() : call.receiver())
      .target;
}

// False is also the answer for a missing key.
void countRedisCommand(Call& call, std::string_view command) {
  const CallSite site = call.locate({CallKind::kCache, command, serverOf(call)});
  agent::CallAmount amount = call.run(site);
  amount.failed = call.threw();
  const bool isQueued = call.resultObject() == call.receiver() && modeOf(call) == kPipelineMode;
  if (!isQueued || !enqueue(call, site, amount)) {
    Call::add(site, amount);
  }
}

void onRedisCommand(Call& call) { countRedisCommand(call, call.label()); }

void onRawRedisCommand(Call& call) {
  countRedisCommand(call, agent::inCapitals(call.text(0), "._"));
}

// A client's `detail` is this between the MULTI and the EXEC of a transaction in a pipeline.
constexpr std::uint64_t kInQueuedTransaction = 1;

void onRedisPipeline(Call& call) {
  if (modeOf(call) != kPipelineMode) {
    pipelineOf(call).clear();
    call.handle().detail = 0;
  }
}

void onRedisMulti(Call& call) {
  if (call.number(0) == kPipelineMode) {
    onRedisPipeline(call);
  } else {
    countRedisCommand(call, "MULTI");
    call.handle().detail = kInQueuedTransaction;
  }
}

// The commands share the wait, and samples show the first.
void sendPipeline(Call& call) {
  const std::vector<Queued> pipeline = std::exchange(pipelineOf(call), {});
  if (pipeline.empty()) {
    return;
  }
  const agent::CallAmount wait = call.run(pipeline.front().site);
  double commands = 0;
  for (const Queued& queued : pipeline) {
    commands += queued.amount.calls;
  }
  for (bool isFirst = true; const auto& [site, amount] : pipeline) {
    const auto share = std::chrono::floor<agent::Nanos>(wait.time * (amount.calls / commands));
    Call::add(site, {wait.first, amount.time + share, amount.calls,
                     std::exchange(isFirst, false) && wait.failed});
  }
}

// Outside a transaction or a pipeline, these two send nothing.
void onRedisExec(Call& call) {
  const zend_long mode = modeOf(call);
  const bool endsTransaction = std::exchange(call.handle().detail, 0) == kInQueuedTransaction;
  if (mode == kPipelineMode && !endsTransaction) {
    sendPipeline(call);
  } else if (mode != 0) {
    countRedisCommand(call, "EXEC");
  }
}

void onRedisDiscard(Call& call) {
  if (const zend_long mode = modeOf(call); mode != 0 && mode != kPipelineMode) {
    countRedisCommand(call, "DISCARD");
  }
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

// The servers in that argument, or else the name under which php.ini has them.
std::vector<std::string> serversIn(const Call& call, std::uint32_t argument) {
  std::vector<std::string> servers;
  forEachElement(call.argument(argument), [&](const zval& server) {
    servers.push_back(agent::serverName(Call::textOf(server)));
  });
  return servers.empty() ? std::vector{agent::serverName(call.text(0))} : servers;
}

// The extension does not tell which node has a key.
void onClusterConstruct(Call& call) {
  std::string target = agent::clusterName(serversIn(call, 1));
  call.count({CallKind::kCache, kConnect, target});
  call.newHandle(call.receiver()).target = std::move(target);
}

void onArrayConstruct(Call& call) {
  call.newHandle(call.receiver()).target = agent::poolName(serversIn(call, 0));
}

void onArrayInstance(Call& call) {
  call.pass();
  if (const zend_object* client = call.resultObject()) {
    call.newHandle(client).target = agent::serverName(call.text(0), kUsualRedisPort);
  }
}

bool isLocalToRedis(std::string_view method) {
  return method.starts_with('_') ||
         route::isListed(method,
                         "clearlasterror cleartransferredbytes close getauth getdbnum gethost "
                         "getlasterror getmode getoption getpersistentid getport getreadtimeout "
                         "gettimeout gettransferredbytes isconnected servername "
                         "serverversion setoption");
}

// A command comes before its aliases, and gives them its name.
void addCommands(CallHooks& hooks, std::string_view className) {
  zend_class_entry* type = builtInClass(className);
  if (type == nullptr) {
    return;
  }
  forEachPointer<zend_internal_function>(type->function_table, [&](const auto& method) {
    if (const std::string_view name = view(method.function_name); !isLocalToRedis(name)) {
      hooks.add(method, onRedisCommand, agent::inCapitals(name, "_"));
    }
  });
}

}  // namespace

void watchRedis(CallHooks& hooks) {
  redisMode = builtInFunction("redis::getmode");
  hooks.add("redis::pipeline", onRedisPipeline);
  hooks.add("redis::multi", onRedisMulti);
  hooks.add("redis::exec", onRedisExec);
  hooks.add("redis::discard", onRedisDiscard);
  hooks.add("redis::__construct", onRedisConstruct);
  hooks.add("redis::connect redis::pconnect", onRedisConnect);
  hooks.add("redis::rawcommand", onRawRedisCommand);
  hooks.add("rediscluster::__construct", onClusterConstruct);
  hooks.add("redisarray::__construct", onArrayConstruct);
  hooks.add("redisarray::_instance", onArrayInstance);
  addCommands(hooks, "redis");
  addCommands(hooks, "rediscluster");
}

}  // namespace hotframe::php
