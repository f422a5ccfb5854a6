// mysqli. Its methods are aliases of its functions, so one hook serves both styles.

#include "agent/core/calls/server_name.h"
#include "agent/php/calls/call_hooks.h"
#include "agent/php/calls/drivers.h"
#include "agent/php/calls/question.h"
#include "agent/php/calls/row_iterators.h"
#include "agent/php/calls/statements.h"

namespace hotframe::php {
namespace {

using agent::SqlDialect;

zend_internal_function* mysqliEscape;

SqlDialect dialectOfLink(zend_object* link, std::string_view statement) {
  return hasBackslash(statement) &&
                 Call::textOf(Question(mysqliEscape, link, {zvalOf(singleQuote())}).answer()) ==
                     "\\'"
             ? SqlDialect::kEscapingMysql
             : SqlDialect::kMysql;
}

std::string_view orSetting(std::string_view given, std::string_view name) {
  const zend_ini_entry* setting = given.empty() ? iniEntry(name) : nullptr;
  return setting != nullptr ? view(setting->value) : given;
}

void onMysqliConnect(Call& call) {
  const zend_long port = call.number(4);
  std::string target = agent::mysqlServerName(orSetting(call.text(0), "mysqli.default_host"),
                                              port != 0 ? port : INI_INT("mysqli.default_port"),
                                              orSetting(call.text(5), "mysqli.default_socket"));
  call.count({CallKind::kSql, kConnect, target});
  const zend_object* made = call.resultObject();
  call.newHandle(made != nullptr ? made : call.receiver()).target = std::move(target);
}

void onMysqliConstruct(Call& call) {
  if (call.argumentCount() > 0) {
    onMysqliConnect(call);
  }
}

// Most programs have no unbuffered results, and fetch many rows.
bool hasUnbufferedRows(const zend_execute_data& /*frame*/) noexcept {
  const CallState* state = callState();
  return state != nullptr && !state->unbuffered.empty();
}

const CallSite* siteOfMysqliRows(CallState& state, const zend_object& result) {
  const auto rows = std::ranges::find(state.unbuffered, result.handle, &Unbuffered::handle);
  return rows != state.unbuffered.end() && rows->request == state.request ? &rows->site : nullptr;
}

// A connection has one unbuffered result at a time, so few are needed.
void noteResult(const Call& call, const zend_object* result, const CallSite& site,
                bool isUnbuffered) {
  constexpr std::size_t kMostUnbuffered = 16;
  CallState& state = call.state();
  if (result == nullptr) {
    return;
  }
  std::erase_if(state.unbuffered, [&](const Unbuffered& rows) {
    return rows.handle == result->handle || rows.request != state.request;
  });
  if (isUnbuffered) {
    if (state.unbuffered.size() == kMostUnbuffered) {
      state.unbuffered.erase(state.unbuffered.begin());
    }
    state.unbuffered.push_back({result->handle, state.request, site});
  }
}

// A connection's `detail` is this if its last query is to be unbuffered.
constexpr zend_long kUseResult = 1;

void onMysqliQuery(Call& call) {
  const SqlDialect dialect = dialectOfLink(call.receiver(), call.text(0));
  const CallSite site = call.countStatement(dialect, call.handle().target);
  Handle& link = call.handle();
  link.last = site;
  link.detail = call.number(1) & kUseResult;
  noteResult(call, call.resultObject(), site, link.detail != 0);
}

// A statement's `detail` is this until its rows have been stored.
constexpr std::uint64_t kRowsAreWithServer = 1;

void onMysqliStore(Call& call) {
  resumeLastCall(call);
  call.handle().detail = 0;
  noteResult(call, call.resultObject(), {}, false);
}

void onMysqliUse(Call& call) {
  resumeLastCall(call);
  noteResult(call, call.resultObject(), call.handle().last, true);
}

void onMysqliReap(Call& call) {
  resumeLastCall(call);
  const Handle& link = call.handle();
  noteResult(call, call.resultObject(), link.last, link.detail != 0);
}

void onMysqliResultConstruct(Call& call) {
  if (Z_TYPE(call.argument(0)) == IS_OBJECT) {
    const CallSite site = call.handleOf(Z_OBJ(call.argument(0))).last;
    call.resume(site);
    noteResult(call, call.receiver(), site, call.number(1) == kUseResult);
  }
}

void onMysqliFetch(Call& call) {
  if (const CallSite* site =
          call.receiver() != nullptr ? siteOfMysqliRows(call.state(), *call.receiver()) : nullptr) {
    call.resume(*site);
  }
}

void onMysqliStatementFetch(Call& call) {
  if (call.handle().detail == kRowsAreWithServer) {
    resumeLastCall(call);
  }
}

void onMysqliPrepare(Call& call) {
  prepareNewStatement(call, dialectOfLink(call.receiver(), call.text(0)));
}

void onMysqliStatementInit(Call& call) {
  call.pass();
  if (const zend_object* made = call.resultObject()) {
    Handle statement{.target = call.handle().target};
    call.handleOf(made) = std::move(statement);
  }
}

void onMysqliStatementConstruct(Call& call) {
  if (Z_TYPE(call.argument(0)) != IS_OBJECT) {
    return;
  }
  zend_object* link = Z_OBJ(call.argument(0));
  Handle statement{.target = call.handleOf(link).target};
  if (Z_TYPE(call.argument(1)) > IS_NULL) {
    statement = prepareStatement(call, dialectOfLink(link, call.text(1)), statement.target, 1);
  }
  call.handle() = std::move(statement);
}

void onMysqliStatementPrepare(Call& call) {
  Handle statement = prepareStatement(call, SqlDialect::kMysql, call.handle().target);
  // After a failure the old statement stays.
  if (!call.failed()) {
    call.handle() = std::move(statement);
  }
}

void onMysqliExecute(Call& call) {
  if (const zend_object* statement = call.receiver()) {
    executeStatement(call, statement->handle);
    call.handle().detail = kRowsAreWithServer;
  }
}

}  // namespace

void watchMysqli(CallHooks& hooks) {
  mysqliEscape = builtInFunction("mysqli_real_escape_string");
  hooks.add("mysqli_connect mysqli_real_connect", onMysqliConnect);
  hooks.add("mysqli::__construct", onMysqliConstruct);
  hooks.add("mysqli_query mysqli_real_query mysqli_multi_query mysqli_execute_query",
            onMysqliQuery);
  hooks.add("mysqli_prepare", onMysqliPrepare);
  hooks.add("mysqli_stmt_init", onMysqliStatementInit);
  hooks.add("mysqli_stmt::__construct", onMysqliStatementConstruct);
  hooks.add("mysqli_stmt_prepare", onMysqliStatementPrepare);
  hooks.add("mysqli_stmt_execute", onMysqliExecute);
  hooks.add("mysqli_store_result mysqli_stmt_get_result mysqli_stmt_store_result", onMysqliStore);
  hooks.add("mysqli_use_result", onMysqliUse);
  hooks.add("mysqli_reap_async_query", onMysqliReap);
  hooks.add("mysqli_result::__construct", onMysqliResultConstruct);
  hooks.add("mysqli_next_result mysqli_stmt_next_result", resumeLastCall);
  hooks.add(
      "mysqli_fetch_all mysqli_fetch_array mysqli_fetch_assoc mysqli_fetch_column "
      "mysqli_fetch_object mysqli_fetch_row mysqli_free_result",
      onMysqliFetch, "", hasUnbufferedRows);
  hooks.add("mysqli_stmt_fetch mysqli_stmt_free_result", onMysqliStatementFetch);
  RowIterators<siteOfMysqliRows>::watch(builtInClass("mysqli_result"));
  hooks.add("mysqli_autocommit", countLabel, "SET AUTOCOMMIT=?");
  hooks.add("mysqli_begin_transaction", countLabel, "BEGIN");
  hooks.add("mysqli_commit", countLabel, "COMMIT");
  hooks.add("mysqli_rollback", countLabel, "ROLLBACK");
  hooks.add("mysqli_savepoint", countLabel, "SAVEPOINT ?");
  hooks.add("mysqli_release_savepoint", countLabel, "RELEASE SAVEPOINT ?");
  hooks.add("mysqli_select_db", countLabel, "USE ?");
  hooks.add("mysqli_set_charset", countLabel, "SET NAMES ?");
  hooks.add("mysqli_change_user", countLabel, kConnect);
  hooks.add("mysqli_ping", countLabel, "[ping]");
}

}  // namespace hotframe::php
