// The JSON of the parts that answers of several kinds hold. It is included in place of json.h.
#pragma once

#include "daemon/query/answers.h"
#include "daemon/query/json.h"

namespace hotframe {

void members(StateSeconds& a, auto& f) {
  f("cpu_seconds", a.cpu)("blocked_seconds", a.blocked)("runnable_seconds", a.runnable);
}

void members(Callee& a, auto& f) { f("name", a.name)("self_seconds", a.selfSeconds); }

void members(LossRow& a, auto& f) {
  f("cause", a.cause)("meaning", a.meaning)("seconds", a.seconds)("requests", a.requests);
}

void members(CodePlace& a, auto& f) { f("name", a.name)("file", a.file)("line", a.line); }

void members(RouteRow& a, auto& f) {
  f("service", a.service)("route", a.route)("requests", a.requests)("errors", a.errors);
  f("wall_seconds", a.wallSeconds);
  members(a.states, f);
  f("p50_seconds", a.p50Seconds)("p95_seconds", a.p95Seconds)("p99_seconds", a.p99Seconds);
  f("max_seconds", a.maxSeconds)("peak_memory_bytes", a.peakMemoryBytes);
  f("matching_seconds", a.matchingSeconds)("method", a.method);
  auto& [sql, http, cache] = a.calls;
  f("sql_count", sql.count)("sql_seconds", sql.seconds);
  f("http_count", http.count)("http_seconds", http.seconds);
  f("cache_count", cache.count)("cache_seconds", cache.seconds);
  f("memory_growth_bytes", a.memoryGrowthBytes);
}

void members(ErrorPlace& a, auto& f) {
  f("kind", a.kind)("name", a.name)("cause", a.cause)("function", a.function)("file", a.file);
  f("line", a.line);
}

void members(RouteCount& a, auto& f) {
  f("service", a.service)("route", a.route)("method", a.method)("count", a.count);
}

void members(ErrorRow& a, auto& f) {
  members(a.error, f);
  f("count", a.count)("uncaught", a.uncaught)("routes", a.routes);
}

}  // namespace hotframe
