// The pgsql extension. Most of its functions use the last connection if they are given none.

#include "agent/core/calls/server_name.h"
#include "agent/php/calls/call_hooks.h"
#include "agent/php/calls/drivers.h"
#include "agent/php/calls/question.h"
#include "agent/php/calls/statements.h"

namespace hotframe::php {
namespace {

constexpr auto kPostgres = agent::SqlDialect::kPostgres;
// The key of an entry that has the last connection's key as its `detail`.
constexpr std::uint64_t kLastConnection = std::uint64_t{1} << 32;

zend_internal_function* pgResultStatus;

std::uint64_t keyOfConnection(const Call& call) {
  return call.receiver() != nullptr ? call.receiver()->handle
                                    : call.state().handles[kLastConnection].detail;
}

Handle& connectionOf(const Call& call) { return call.state().handles[keyOfConnection(call)]; }

// A connection's `detail` tells its prepared statements from those of others.
std::uint64_t keyOfStatement(const Call& call) {
  return agent::digestOfText(call.text(0), connectionOf(call).detail);
}

void onPgConnect(Call& call) {
  std::string target = agent::postgresServerName(call.text(0));
  call.count({CallKind::kSql, kConnect, target});
  if (const zend_object* made = call.resultObject()) {
    // The statements of a persistent connection outlive its object.
    const bool persistent = !call.label().empty();
    call.handleOf(made) = {
        .detail = agent::digestOfText(call.text(0), persistent ? 0 : made->handle),
        .target = std::move(target)};
    call.state().handles[kLastConnection].detail = made->handle;
  }
}

void onPgQuery(Call& call) {
  const CallSite site = call.countStatement(kPostgres, connectionOf(call).target);
  connectionOf(call).last = site;
}

void onPgPrepare(Call& call) {
  Handle statement = prepareStatement(call, kPostgres, connectionOf(call).target, 1);
  if (!call.failed()) {
    // The answer to pg_send_prepare is still to come.
    const CallSite site = call.locate({CallKind::kSql, statement.text, statement.target}, false);
    connectionOf(call).last = site;
    call.state().handles[keyOfStatement(call)] = std::move(statement);
  }
}

void onPgExecute(Call& call) {
  const std::uint64_t key = keyOfStatement(call);
  // One that the program prepared with a statement of its own.
  if (call.state().handles.find(key) == nullptr) {
    Handle statement{.target = connectionOf(call).target, .text = "EXECUTE ?"};
    call.state().handles[key] = std::move(statement);
  }
  const CallSite site = executeStatement(call, key);
  connectionOf(call).last = site;
}

void onPgGetResult(Call& call) {
  constexpr zend_long kFatalError = 7;
  const CallSite site = connectionOf(call).last;
  agent::CallAmount amount = call.run(site, 0);
  amount.failed =
      Call::numberOf(Question(pgResultStatus, call.resultObject()).answer()) == kFatalError;
  Call::add(site, amount);
}

// These write their statements themselves.
void onPgTableFunction(Call& call) {
  constexpr std::size_t kLongestName = 256;
  const std::string statement =
      std::string(call.label()).append(call.text(0).substr(0, kLongestName));
  call.count({CallKind::kSql, statement, connectionOf(call).target, kPostgres});
}

void onPgCommand(Call& call) {
  call.count({CallKind::kSql, call.label(), connectionOf(call).target});
}

}  // namespace

void watchPgsql(CallHooks& hooks) {
  pgResultStatus = builtInFunction("pg_result_status");
  hooks.add("pg_connect", onPgConnect);
  hooks.add("pg_pconnect", onPgConnect, "persistent");
  hooks.add("pg_query pg_query_params pg_send_query pg_send_query_params", onPgQuery);
  hooks.add("pg_prepare pg_send_prepare", onPgPrepare);
  hooks.add("pg_execute pg_send_execute", onPgExecute);
  hooks.add("pg_get_result", onPgGetResult);
  hooks.add("pg_select", onPgTableFunction, "SELECT * FROM ");
  hooks.add("pg_insert", onPgTableFunction, "INSERT INTO ");
  hooks.add("pg_update", onPgTableFunction, "UPDATE ");
  hooks.add("pg_delete", onPgTableFunction, "DELETE FROM ");
  hooks.add("pg_copy_from pg_copy_to", onPgTableFunction, "COPY ");
  hooks.add("pg_connection_reset", onPgCommand, kConnect);
  hooks.add("pg_ping", onPgCommand, "[ping]");
}

}  // namespace hotframe::php
