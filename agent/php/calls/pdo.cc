// PDO, with any driver and in any subclass. Its header tells a statement's text and data source.

#include "agent/core/calls/server_name.h"
#include "agent/php/calls/call_hooks.h"
#include "agent/php/calls/drivers.h"
#include "agent/php/calls/row_iterators.h"
#include "agent/php/calls/statements.h"

// A PHP that was built without PDO does not have it.
#if __has_include(<ext/pdo/php_pdo_driver.h>)
#include <ext/pdo/php_pdo_driver.h>

namespace hotframe::php {
namespace {

using agent::SqlDialect;

zend_class_entry* pdoClass;
zend_class_entry* pdoStatementClass;
std::atomic<zend_object_free_obj_t> plainFreeStatement;

bool isConnected(const pdo_dbh_t* database) {
  return database != nullptr && database->driver != nullptr && database->methods != nullptr;
}

// These two are null for an object that has not been set up, for which PDO throws an error.
pdo_dbh_t* databaseOf(const Call& call) {
  zend_object* object = call.receiver();
  pdo_dbh_t* database = object != nullptr && instanceof_function(object->ce, pdoClass)
                            ? php_pdo_dbh_fetch_inner(object)
                            : nullptr;
  return isConnected(database) ? database : nullptr;
}

pdo_stmt_t* statementOf(const Call& call) {
  zend_object* object = call.receiver();
  pdo_stmt_t* statement = object != nullptr && instanceof_function(object->ce, pdoStatementClass)
                              ? php_pdo_stmt_fetch_object(object)
                              : nullptr;
  return statement != nullptr && isConnected(statement->dbh) ? statement : nullptr;
}

std::string_view driverOf(const pdo_dbh_t& database) {
  return {database.driver->driver_name, database.driver->driver_name_len};
}

std::string_view targetOf(const Call& call, const pdo_dbh_t& database) {
  const std::string_view source(database.data_source, database.data_source_len);
  Handle& known = call.state().handles[agent::digestOfText(source, addressOf(database.driver))];
  if (std::exchange(known.detail, 1) == 0) {
    known.target = agent::serverNameOfDataSource(driverOf(database), source);
  }
  return known.target;
}

SqlDialect dialectOf(pdo_dbh_t& database, std::string_view statement) {
  const std::string_view driver = driverOf(database);
  if (driver != "mysql") {
    return driver == "sqlite"  ? SqlDialect::kSqlite
           : driver == "pgsql" ? SqlDialect::kPostgres
                               : SqlDialect::kUnknown;
  }
  zend_string* quoted = hasBackslash(statement)
                            ? database.methods->quoter(&database, singleQuote(), PDO_PARAM_STR)
                            : nullptr;
  if (quoted == nullptr) {
    return SqlDialect::kMysql;
  }
  const bool escapes = hasBackslash(view(quoted));
  zend_string_release(quoted);
  return escapes ? SqlDialect::kEscapingMysql : SqlDialect::kMysql;
}

// A statement's `detail`: when its driver works for it, after it has been executed.
enum LaterWork : std::uint64_t { kNoLaterWork, kWorksWhileFetching, kWorksWhenFreed };

LaterWork laterWorkOf(pdo_dbh_t& database) {
  constexpr zend_long kUseBufferedQuery = PDO_ATTR_DRIVER_SPECIFIC;
  if (driverOf(database) != "mysql") {
    return driverOf(database) == "pgsql" ? kWorksWhenFreed : kWorksWhileFetching;
  }
  zval buffered{};
  database.methods->get_attribute(&database, kUseBufferedQuery, &buffered);
  const bool isUnbuffered =
      Z_TYPE(buffered) == IS_FALSE || (Z_TYPE(buffered) == IS_LONG && Z_LVAL(buffered) == 0);
  return isUnbuffered ? kWorksWhileFetching : kNoLaterWork;
}

const CallSite* siteOfPdoRows(CallState& state, const zend_object& statement) {
  const Handle& handle = state.handles[statement.handle];
  return handle.detail == kWorksWhileFetching ? &handle.last : nullptr;
}

// PostgreSQL's driver waits for a DEALLOCATE, which is the other end of preparing.
void freeStatement(zend_object* object) {
  watchWork([&] { plainFreeStatement.load()(object); },
            [&](Operation& freeing) {
              if (const Handle& handle = freeing.handleOf(object);
                  handle.detail == kWorksWhenFreed) {
                const CallSite site = handle.last;
                agent::CallAmount amount = freeing.run(site, 0);
                amount.failed = false;  // an exception may be on its way
                Operation::add(site, amount);
              }
            });
}

void noteExecution(Handle& handle, const zend_object& statement, const CallSite& site,
                   LaterWork work) {
  handle.last = site;
  handle.prepared = {};
  handle.detail = work;
  if (work == kWorksWhenFreed) {
    wrapObjectHandler(statement, &zend_object_handlers::free_obj, freeStatement,
                      plainFreeStatement);
  }
}

void onPdoConnect(Call& call) {
  // Without a driver it is an alias from php.ini, and with "uri" the name of a file.
  const std::string_view source = call.text(0);
  const std::size_t colon = source.find(':');
  const std::string target =
      colon == source.npos
          ? std::string()
          : agent::serverNameOfDataSource(source.substr(0, colon), source.substr(colon + 1));
  call.count({CallKind::kSql, kConnect, target});
}

void onPdoQuery(Call& call) {
  if (pdo_dbh_t* database = databaseOf(call)) {
    const LaterWork work = laterWorkOf(*database);
    const CallSite site =
        call.countStatement(dialectOf(*database, call.text(0)), targetOf(call, *database));
    if (const zend_object* statement = call.resultObject()) {
      noteExecution(call.handleOf(statement), *statement, site, work);
    }
  }
}

void onPdoPrepare(Call& call) {
  if (pdo_dbh_t* database = databaseOf(call)) {
    const agent::Nanos time = call.prepare({CallKind::kSql, call.text(0), targetOf(call, *database),
                                            dialectOf(*database, call.text(0))});
    if (const zend_object* statement = call.resultObject()) {
      Handle& handle = call.handleOf(statement);
      noteExecution(handle, *statement, {}, kNoLaterWork);
      handle.prepared = time;
    }
  }
}

void onPdoCommand(Call& call) {
  if (const pdo_dbh_t* database = databaseOf(call)) {
    call.count({CallKind::kSql, call.label(), targetOf(call, *database)});
  }
}

// Only PostgreSQL's has to ask the server.
void onPdoLastInsertId(Call& call) {
  if (const pdo_dbh_t* database = databaseOf(call);
      database != nullptr && driverOf(*database) == "pgsql") {
    call.count({CallKind::kSql, call.text(0).empty() ? "SELECT LASTVAL()" : "SELECT CURRVAL(?)",
                targetOf(call, *database)});
  }
}

void onPdoExecute(Call& call) {
  if (const pdo_stmt_t* statement = statementOf(call)) {
    pdo_dbh_t& database = *statement->dbh;
    const LaterWork work = laterWorkOf(database);
    const agent::Nanos prepared = std::exchange(call.handle().prepared, {});
    const std::string_view text = view(statement->query_string);
    const CallSite site = call.count(
        {CallKind::kSql, text, targetOf(call, database), dialectOf(database, text)}, prepared);
    noteExecution(call.handle(), *call.receiver(), site, work);
  }
}

void onPdoFetch(Call& call) {
  if (const CallSite* site = siteOfPdoRows(call.state(), *call.receiver())) {
    call.resume(*site);
  }
}

}  // namespace

void watchPdo(CallHooks& hooks) {
  pdoClass = builtInClass("pdo");
  pdoStatementClass = builtInClass("pdostatement");
  plainFreeStatement = nullptr;
  RowIterators<siteOfPdoRows>::watch(pdoStatementClass);
  hooks.add("pdo::__construct pdo::connect", onPdoConnect);
  hooks.add("pdo::query pdo::exec", onPdoQuery);
  hooks.add("pdo::prepare", onPdoPrepare);
  hooks.add("pdo::begintransaction", onPdoCommand, "BEGIN");
  hooks.add("pdo::commit", onPdoCommand, "COMMIT");
  hooks.add("pdo::rollback", onPdoCommand, "ROLLBACK");
  hooks.add("pdo::lastinsertid", onPdoLastInsertId);
  hooks.add("pdostatement::execute", onPdoExecute);
  hooks.add("pdostatement::nextrowset", resumeLastCall);
  hooks.add(
      "pdostatement::fetch pdostatement::fetchall pdostatement::fetchcolumn "
      "pdostatement::fetchobject pdostatement::closecursor",
      onPdoFetch);
}

}  // namespace hotframe::php

#else

void hotframe::php::watchPdo(CallHooks& /*hooks*/) {}

#endif
