#include "agent/php/calls/statements.h"

namespace hotframe::php {

Handle prepareStatement(Call& call, agent::SqlDialect dialect, std::string target,
                        std::uint32_t argument) {
  Handle statement{.target = std::move(target)};
  statement.text = agent::SqlShape(dialect, call.text(argument)).text();
  statement.prepared = call.prepare({CallKind::kSql, statement.text, statement.target});
  // An object has become a string by now.
  if (statement.text.empty() && !call.threw()) {
    statement.text = agent::SqlShape(dialect, call.text(argument)).text();
  }
  return statement;
}

void prepareNewStatement(Call& call, agent::SqlDialect dialect) {
  Handle statement = prepareStatement(call, dialect, call.handle().target);
  if (const zend_object* made = call.resultObject()) {
    call.handleOf(made) = std::move(statement);
  }
}

CallSite executeStatement(Call& call, std::uint64_t key) {
  Handle& statement = call.state().handles[key];
  const CallSite site = call.count({CallKind::kSql, statement.text, statement.target},
                                   std::exchange(statement.prepared, {}));
  return call.state().handles[key].last = site;
}

void countLabel(Call& call) { call.count({CallKind::kSql, call.label(), call.handle().target}); }

void resumeLastCall(Call& call) { call.resume(call.handle().last); }

}  // namespace hotframe::php
