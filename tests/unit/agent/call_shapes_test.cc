// What is left of statements, URLs and data sources when they leave the process.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "agent/core/calls/server_name.h"
#include "agent/core/calls/spelt_names.h"
#include "agent/core/calls/sql_outline.h"
#include "agent/core/calls/sql_shape.h"
#include "agent/core/calls/url_shape.h"
#include "tests/unit/agent/made_up_sql.h"

namespace hotframe::agent {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

std::string shapeOf(SqlDialect dialect, std::string_view statement) {
  return std::string(SqlShape(dialect, statement).text());
}

void expectShapes(SqlDialect dialect, const Cases& cases) {
  for (const auto& [statement, shape] : cases) {
    EXPECT_EQ(shapeOf(dialect, statement), shape) << statement;
  }
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) {
    all += text;
  }
  return all;
}

TEST(SqlShape, KeepsWordsAndHasOneMarkForAListOfValues) {
  for (const SqlDialect dialect : kSqlDialects) {
    expectShapes(
        dialect,
        {{" select  *\n FROM wp_posts WHERE id=7 ", "select * FROM wp_posts WHERE id=?"},
         {"a IN (1, -2.5e-3,0xFF , 'it''s', x'00', .5, NULL, ?, :name)", "a IN (?)"},
         {"VALUES (1, 'a', NOW()), (2, 'b', NOW()),(3, 'c', NOW())", "VALUES (?, NOW())"},
         {"a = -1 AND b - 1 > TRUE AND c IS NOT NULL", "a = ? AND b - ? > ? AND c IS NOT NULL"},
         {"SELECT/* it's */a -- 'b\nFROM t", "SELECT a FROM t"},
         {"SELECT 'a\\\\', b", "SELECT ?, b"},
         {"", ""}});
  }
}

TEST(SqlShape, HasPlaceholdersForTheIdsInNames) {
  expectShapes(SqlDialect::kMysql,
               {{"SELECT wp_2_posts.a FROM wp_123_posts",
                 "SELECT wp_{number}_posts.a FROM wp_{number}_posts"},
                {"DROP TABLE tmp_8f3a9c1b, `log20240131`", "DROP TABLE tmp_{hash}, `log{number}`"},
                {"SELECT a FROM shop_7.orders_12 JOIN b_3",
                 "SELECT a FROM shop_{number}.orders_{number} JOIN b_{number}"},
                {"USE `tenant3f2504e0-4f89-11d3-9a0c-0305e82c3301`", "USE `tenant{uuid}`"},
                {"USE t_3f2504e0_4f89_11d3_9a0c_0305e82c3301", "USE t_{uuid}"},
                {"SAVEPOINT s_Xk3vQ9aLm2Pz7RtY4w", "SAVEPOINT s_{hash}"},
                {R"(SELECT a FROM "t_44_b")", R"(SELECT a FROM "t_{number}_b")"},
                {"SELECT " + repeated("a_1_", 40), "SELECT {name}"}});
  const std::string kept =
      "SELECT u0_.id AS id_0, t12.`line_2`, SHA2(a), MD5(b), FROM_BASE64(c), INET6_ATON(ipv4) FROM "
      "oauth2_tokens t1 JOIN i18n_strings JOIN auth2factorcodes COLLATE utf8mb4_bin";
  EXPECT_EQ(shapeOf(SqlDialect::kMysql, kept), kept);
}

TEST(SqlShape, FollowsEachDialect) {
  expectShapes(SqlDialect::kEscapingMysql,
               {{R"(SELECT `a b`, 'it\'s', "a\"b" # c)", "SELECT `a b`, ?"},
                {"SELECT /* a /* b */ c, _utf8'd'", "SELECT c, _utf8?"},
                {"SELECT /*!50000 1, */ a", "SELECT a"}});
  expectShapes(SqlDialect::kPostgres,
               {{R"(SELECT "a", E'it\'s', $$'$$, $t$ $$ $t$, $1::int)", R"(SELECT "a", ?::int)"},
                {"SELECT /* a /* b */ c */ d # e, ARRAY[1, 2]", "SELECT d # e, ARRAY[?]"},
                {R"(WHERE a = "ann@example.test")", "WHERE a = ?"}});
  expectShapes(SqlDialect::kSqlite, {{"SELECT [a b], `c`, $d, ?12", "SELECT [a b], `c`, ?"}});
}

TEST(SqlShape, DropsTheRestWhereItIsInDoubt) {
  expectShapes(SqlDialect::kMysql, {{R"(a = 'b\' OR c = ' d \'')", "a = …"},
                                    {"a /*! '*/ b' */", "a …"},
                                    {"a = 1 --b", "a = ? …"},
                                    {"a = 'O'Brien'", "a = …"},
                                    {"a = 'it' s b' AND c", "a = ? …"}});
  expectShapes(SqlDialect::kEscapingMysql, {{"a = '\xbf\\' OR b = ' c '", "a = …"}});
  expectShapes(SqlDialect::kPostgres, {{R"(a = 'b\' c ')", "a = …"}, {"a = $t$ b", "a = …"}});
  expectShapes(SqlDialect::kUnknown, {{"a = q'[b' c ']'", "a = …"}});
}

TEST(SqlShape, TellsAQueryBuildersNamesFromStringsInDoubleQuotes) {
  for (const SqlDialect dialect : {SqlDialect::kSqlite, SqlDialect::kMysql}) {
    for (const std::string statement : {
             R"(select * from "reviews" where "reviews"."id" = ? and "stars" is not null)",
             R"(select count(*) as "n" from "t" where ("a" in (?) or "b" < ?) order by "c", "d")",
             R"(SELECT "t"."a" AS "a" FROM "node" "t" INNER JOIN "users" "u" ON "u"."a" = "t"."b")",
             R"(insert into "jobs" ("queue", "payload") values (?))",
             R"(update "jobs" set "a" = ?, "b" = ? where "id" = ?)",
         }) {
      EXPECT_EQ(shapeOf(dialect, statement), statement);
    }
    expectShapes(dialect,
                 {{R"(SELECT "a" FROM "t" WHERE b = "c" AND "d" = e)",
                   R"(SELECT ? FROM "t" WHERE b = ? AND ? = e)"},
                  {R"(SELECT a FROM t WHERE "b" = '')", "SELECT a FROM t WHERE ? = ?"},
                  {R"(SELECT TRIM(BOTH FROM "a") FROM "t" WHERE b BETWEEN "c" AND "d" = 1)",
                   R"(SELECT TRIM(BOTH FROM ?) FROM "t" WHERE b BETWEEN ? AND ? = ?)"},
                  {R"(INSERT INTO "t" VALUES ("a", "b"))", R"(INSERT INTO "t" VALUES (?))"},
                  {R"(UPDATE "t" SET "a" = "b" WHERE c IN ("d"))",
                   R"(UPDATE "t" SET "a" = ? WHERE c IN (?))"},
                  {R"(CREATE USER a IDENTIFIED BY "b")", "CREATE USER a IDENTIFIED BY ?"}});
  }
}

TEST(SqlShape, OfALongStatementDoesNotDependOnWhereItIsCut) {
  for (std::size_t padding = 0; padding < 20; ++padding) {
    const std::string start = "INSERT INTO t VALUES" + std::string(padding + 1, ' ');
    EXPECT_EQ(shapeOf(SqlDialect::kMysql, start + repeated("(-1, 'abc', 2), ", 5000)),
              "INSERT INTO t VALUES (?) …");
  }
  const std::string wide = shapeOf(SqlDialect::kMysql, "SELECT " + repeated("column, ", 1000));
  EXPECT_TRUE(wide.ends_with("column …") && wide.size() <= SqlShape::kMaxBytes) << wide;
}

RC_GTEST_PROP(SqlShape, HasNoLiteralAndNoComment, ()) {
  const auto choices =
      *rc::gen::container<std::string>(4000, rc::gen::resize(100, rc::gen::arbitrary<char>()));
  for (std::string_view left = choices; !left.empty();) {
    const MadeUpSql sql(left);
    const std::string shape = shapeOf(sql.dialect, sql.statement);
    RC_LOG() << sql.statement << " became " << shape << "\n";
    RC_ASSERT(!MadeUpSql::hasValue(shape));
    RC_ASSERT(shape.ends_with("last") || (sql.mayBeInDoubt && shape.ends_with("…")));
  }
}

TEST(SqlOutline, HasZeroForPlainNumbersAndKeepsOtherDigits) {
  EXPECT_EQ(
      SqlOutline("SELECT SHA2(a_1), 1.5, 2e3 FROM t WHERE b=12 AND c IN (3,'45') LIMIT 6").text(),
      "SELECT SHA2(a_1), 1.5, 2e3 FROM t WHERE b=0 AND c IN (0,'0') LIMIT 0");
}

RC_GTEST_PROP(SqlOutline, HasTheShapeOfItsStatement, ()) {
  const auto pieces = *rc::gen::container<std::vector<std::string>>(
      200, rc::gen::element<std::string>(" ", " ", "=", ",", "(", ")", "'", "\n", "7", "12", "345",
                                         "a", "e", "x", "_", ".", "-", "`", "\"", "[", "]", "$",
                                         ":", "?", "/*", "*/", " FROM "));
  for (std::size_t first = 0; first < pieces.size(); ++first) {
    std::string statement;
    for (std::size_t at = first; at < std::min(first + 12, pieces.size()); ++at) {
      statement += pieces[at];
    }
    for (const SqlDialect dialect : kSqlDialects) {
      RC_ASSERT(shapeOf(dialect, SqlOutline(statement).text()) == shapeOf(dialect, statement));
    }
  }
}

TEST(UrlShape, HasTheServerAndTheShapeOfThePath) {
  const Cases cases{
      {"https://ann:p%40ss@API.example.test:8443/orders/12?key=a#b",
       "api.example.test:8443 GET /orders/{number}"},
      {"example.test", "example.test GET /"},
      {"example.test?next=http://a/b", "example.test GET /"},
      {"http://[::1]:80/users/ann/", "[::1]:80 GET /users/{name}/"},
      {"http://a.test/reset/Zq8xK2mPv9LwR4tY;session=a", "a.test GET /reset/{hash}"},
      {"http://ann:p@ss@a.test/", "a.test GET /"},
      {"http://ann:pass/word@a.test/", " GET"},
      {"http://ann:12?34@a.test/", " GET"},
      {"ftp://ann:pass@a.test/salaries", "a.test FTP"},
  };
  for (const auto& [url, shape] : cases) {
    const UrlShape found(url, nullptr);
    EXPECT_EQ(found.server + " " + found.request("get"), shape) << url;
  }
  EXPECT_EQ(UrlShape("a.test", nullptr).request("LOGIN ann pass"), "? /");
}

void gatherFromAClient(PathWords::Literals& literals) {
  literals = {"https://a.test/wiki/", "/payment_intents/%s/revisions", "/customers/bob",
              "disputes"};
}

TEST(UrlShape, KeepsOnlyWordsThatTheProgramSpellsOrManyApisUse) {
  PathWords words(gatherFromAClient);
  const Cases cases{
      {"/v1/charges", "/v1/charges"},
      {"/v1/refunds/", "/v1/refunds/"},
      {"/customers/ada/orders/7", "/customers/{name}/orders/{number}"},
      {"/customers/bob", "/customers/{name}"},
      {"/customers/search", "/customers/search"},
      {"/wiki/Ada_Lovelace/revisions", "/wiki/{name}/revisions"},
      {"/v2/payment_intents/pi-12.json", "/v2/payment_intents/{name}.json"},
      {"/api/disputes", "/api/disputes"},
      {"/files/disputes", "/files/{name}"},
      {"/files/invoice-12.pdf", "/files/invoice-{number}.pdf"},
      {"/ada.king/9f86d08.king/%C3%A5sa/wik", "/{name}/{name}/{name}/{name}"},
      {"/.well-known/jwks.json", "/.well-known/jwks.json"},
  };
  for (const auto& [path, shape] : cases) {
    EXPECT_EQ(UrlShape("a.test" + path, &words).path, shape);
  }
}

RC_GTEST_PROP(UrlShape, HasNoWordThatCameAtRunTime, ()) {
  const auto pieces = *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
      "/", "/", "-", ".", "_", "%20", "@", "{", "}", "7", "v1", "api", "wiki", ".json", "zed"));
  std::string url = "a.test/";
  for (const std::string& piece : pieces) {
    url += piece;
  }
  PathWords words(gatherFromAClient);
  RC_ASSERT(UrlShape(url, &words).path.find("zed") == std::string::npos);
}

int readingsOfTheProgram = 0;

void readAProgram(Vocabulary::Source source, Vocabulary& vocabulary) {
  ++readingsOfTheProgram;
  vocabulary.learn(source == Vocabulary::Source::kRunningCode
                       ? R"(App\OrderItem App\Person App\Shelf orders_ apple-touch-icon log_2024)"
                   : source == Vocabulary::Source::kConfiguration
                       ? "wp_ db-12-west.example.org 198.51.100.7:3306 [2001:db8::5]"
                       : "posts https://api.stripe.com/v1");
}

TEST(SpeltNames, KeepsTheNamesInAStatementThatTheProgramPutsTogether) {
  SpeltNames names(readAProgram);
  for (const std::string shape : {"SELECT t0.id AS id_1 FROM wp_{number}_posts t0 WHERE id = ? …",
                                  "select * from `order_items`, people, shelves, log_{number}"}) {
    EXPECT_EQ(names.ofStatement(shape), shape);
  }
  const Cases cases{{"orders_acme", "orders_{name}"},
                    {"orders_apple", "orders_{name}"},
                    {R"("ada_king42"."posts")", R"("{name}"."posts")"},
                    {"ordersÅsa, AcmePosts, aXbYcZ", "{name}, {name}Posts, {name}"},
                    {repeated("a_", 40) + "acme", repeated("a_", 23) + "{name}"}};
  for (const auto& [shape, kept] : cases) {
    EXPECT_EQ(names.ofStatement(shape), kept);
  }
}

TEST(SpeltNames, KeepsTheServersThatTheProgramOrItsSettingsName) {
  SpeltNames names(readAProgram);
  for (const std::string server :
       {"api.stripe.com", "db-12-west.example.org:3306", "198.51.100.7:3306", "[2001:db8::5]:80",
        "pool of 10.0.0.1:11211, [::1]:11211, cache-2:11211 and 12 more", ":memory:"}) {
    EXPECT_EQ(names.ofServer(server), server);
  }
  const Cases cases{{"acme.example.org", "{name}.example.org"},
                    {"www.acme.co.uk:8443", "www.{name}.co.uk:8443"},
                    {"app-4711.9f86d08.example.org", "app-{number}.{hash}.example.org"},
                    {"198.51.100.8:80", "{address}:80"},
                    {"[2001:db8::beef]", "[{address}]"},
                    {"/srv/data/acme.sqlite", "/srv/data/{name}.sqlite"}};
  for (const auto& [server, kept] : cases) {
    EXPECT_EQ(names.ofServer(server), kept);
  }
}

TEST(SpeltNames, TellsAFewHiddenHostsApartAndKeepsManyTogether) {
  SpeltNames names(readAProgram);
  const std::string first = names.ofMarkedServer("acme.example.org");
  EXPECT_TRUE(first.starts_with("{name}.example.org#")) << first;
  EXPECT_NE(names.ofMarkedServer("globex.example.org"), first);
  EXPECT_NE(names.ofMarkedServer("198.51.100.8"), names.ofMarkedServer("198.51.100.9"));
  EXPECT_EQ(SpeltNames(readAProgram).ofMarkedServer("acme.example.org"), first);
  EXPECT_EQ(names.ofMarkedServer("api.stripe.com"), "api.stripe.com");
  EXPECT_EQ(names.ofMarkedServer("/srv/data/acme.sqlite"), "/srv/data/{name}.sqlite");

  std::set<std::string> rows{first, names.ofMarkedServer("globex.example.org")};
  for (std::string customer = "zed"; customer.size() < 40; customer += 'z') {
    rows.insert(names.ofMarkedServer(customer + ".example.org"));
  }
  EXPECT_EQ(rows.size(), 9U);
  EXPECT_EQ(names.ofMarkedServer("acme.example.org"), "{name}.example.org");
}

TEST(SpeltNames, ReadsTheProgramOnlyAsFarAsANameNeedsAndOnceForEach) {
  SpeltNames names(readAProgram);
  readingsOfTheProgram = 0;
  names.ofStatement("SELECT id FROM order_items");
  EXPECT_EQ(readingsOfTheProgram, 1);
  names.ofStatement("SELECT acme.id FROM acme");
  EXPECT_EQ(readingsOfTheProgram, 4);
}

RC_GTEST_PROP(SpeltNames, HasNoWordThatCameAtRunTime, ()) {
  const auto pieces = *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
      " ", ".", "_", "-", "`", ":", "[", "]", "{", "}", "7", "10.0.0.1", "::1", "s", "Posts",
      "orders", "{number}", "…", "zed", "Zed"));
  std::string text;
  for (const std::string& piece : pieces) {
    text += piece;
  }
  SpeltNames names(readAProgram);
  RC_ASSERT((names.ofStatement(text) + names.ofServer(text)).find("ed") == std::string::npos);
}

TEST(ServerName, OfASessionIsItsServerOrItsGroup) {
  const Cases cases{
      {"tcp://cache:6379?auth=a@b&prefix=c, tcp://other:6379", "pool of cache:6379, other:6379"},
      {"tcp://d tcp://c,tcp://b tcp://a", "pool of a, b, c and 1 more"},
      {"unix:///run/redis.sock?auth=a", "/run/redis.sock"},
      {"auth=a&seed[]=one:7000&seed[]=two:7000", "cluster of one:7000, two:7000"},
      {"cache:11211:2,other:11211:1", "pool of cache:11211, other:11211"},
      {"auth=a", ""},
  };
  for (const auto& [path, name] : cases) {
    EXPECT_EQ(sessionServerName(path), name) << path;
  }
}

TEST(ServerName, LeavesOutTheCredentialsOfADataSource) {
  const Cases cases{
      {"mysql:host=DB;dbname=a;password=b;;host=c", "db:3306"},
      {"mysql:host=db:3307", "db:3307"},
      {"mysql:unix_socket=/run/my.sock", "/run/my.sock"},
      {"mysql:dbname=a", "localhost"},
      {"pgsql:host=db,other;port=6432;password='a\\' host=b'", "pool of db:6432, other:6432"},
      {"pgsql:postgres://a:1,b/shop", "pool of a:1, b:5432"},
      {"pgsql:postgres:///shop?host=db&port=6432", "db:6432"},
      {"pgsql:service=shop", ""},
      {"pgsql:password=a\\ host=b", "localhost:5432"},
      {"pgsql:postgres://ann:a?b@db/shop?password=c", "db:5432"},
      {"pgsql:host=::1", "[::1]:5432"},
      {"sqlite:file:/srv/a.db?key=b", "/srv/a.db"},
      {"odbc:PWD={a;Server=b};UID=c", ""},
      {"oci:ann/pass@db", ""},
  };
  for (const auto& [source, name] : cases) {
    const std::size_t colon = source.find(':');
    EXPECT_EQ(serverNameOfDataSource(source.substr(0, colon), source.substr(colon + 1)), name)
        << source;
  }
}

}  // namespace
}  // namespace hotframe::agent
