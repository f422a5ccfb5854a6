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

}  // namespace hotframe
