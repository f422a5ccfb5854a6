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
