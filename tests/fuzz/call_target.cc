// Statements, URLs and data sources, of which no value may be left when the agent has shaped them.
#include "agent/core/calls/server_name.h"
#include "agent/core/calls/spelt_names.h"
#include "agent/core/calls/sql_shape.h"
#include "agent/core/calls/url_shape.h"
#include "tests/fuzz/target.h"
#include "tests/unit/agent/made_up_sql.h"

namespace hotframe::fuzz {
namespace {

bool hasAnyOf(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != text.npos;
}

// The input is tried as each kind of text, and as the choices for a valid statement.
bool runCall(std::string_view input) {
  for (const agent::SqlDialect dialect : agent::kSqlDialects) {
    insist(!hasAnyOf(agent::SqlShape(dialect, input).text(), "'"), "a shape has no string");
  }
  agent::PathWords words([](agent::PathWords::Literals& literals) { literals = {"/a/b", "c"}; });
  const agent::UrlShape url(input, &words);
  insist(!hasAnyOf(agent::sessionServerName(input), "@=?&"), "a session's server has no options");
  insist(!hasAnyOf(url.server, "@?#") && !hasAnyOf(url.request("GET").substr(1), "?#"),
         "a URL's shape has no user and no query");
  for (const std::string_view driver : {"mysql", "pgsql", "odbc"}) {
    insist(!hasAnyOf(agent::serverNameOfDataSource(driver, input), "@=;"),
           "a server's name has no other part of its data source");
  }
  agent::SpeltNames names([](auto /*source*/, agent::Vocabulary& known) { known.learn("a b"); });
  for (const std::string& kept : {names.ofStatement(input), names.ofServer(input)}) {
    insist(kept.find("pass") == kept.npos, "a name that the program does not spell out is gone");
  }
  const agent::MadeUpSql sql(input);
  insist(!agent::MadeUpSql::hasValue(agent::SqlShape(sql.dialect, sql.statement).text()),
         "a shape has no literal and no comment");
  return true;
}

Seeds callSeeds() {
  return {R"(SELECT `a`, [b], "c"."d" FROM "c" WHERE "e" IN (-1.5e3, 'it\'s', $1, :f) -- g)",
          "INSERT INTO t VALUES (E'a', $b$c$b$, NULL), (x'00', /*! 1 */ /* /* */ */ ?) # d",
          "https://ann:pass@[::1]:8443/users/ann/%40;a?b#c",
          "host=db;port=5432;password='a\\' b';;unix_socket=/a;PWD={b}",
          "postgres://ann:pass@db:5432/shop?a=b"};
}

}  // namespace

Target callTarget() { return {"call", runCall, callSeeds, false}; }

}  // namespace hotframe::fuzz
