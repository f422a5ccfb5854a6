#include "daemon/clickhouse/schema.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "proto/outcome.h"

namespace hotframe::clickhouse {
namespace {

using enum Column::Role;

constexpr const char* kId = "FixedString(16)";
constexpr const char* kState = "Enum8('cpu' = 0, 'blocked' = 1, 'runnable' = 2)";
constexpr const char* kTotalKind =
    "Enum8('cpu' = 0, 'blocked' = 1, 'runnable' = 2, 'lost' = 3, 'requests' = 4, 'latency' = 5)";

// Seconds and minutes are dropped an epoch at a time, and hours a day at a time.
constexpr const char* kByLevelAndEpoch = "(level, if(level = 2, intDiv(epoch, 24) * 24, epoch))";

// Minutes wherever there are any: with the seconds that they do not hold yet, and the hours that
// have none left.
constexpr const char* kCountedCommits = R"(
  SELECT * FROM `{0}`.commits WHERE level = 1
    OR level = 0 AND through NOT IN (
      SELECT toUInt64(after + 1 + arrayJoin(range(toUInt64(through - after)))) FROM `{0}`.commits
      WHERE level = 1 AND epoch IN (SELECT epoch FROM `{0}`.commits WHERE level = 0))
    OR level = 2 AND epoch NOT IN (SELECT epoch FROM `{0}`.commits WHERE level < 2))";

std::vector<Column> placed(bool host, const std::vector<Column>& rest) {
  std::vector<Column> columns{{"time", "DateTime", kTime}};
  if (host) {
    columns.push_back({"host", "String"});
  }
  columns.insert(columns.end(), {{"service", "String"}, {"context_id", kId}});
  columns.insert(columns.end(), rest.begin(), rest.end());
  return columns;
}

std::vector<Column> measured(const std::vector<Column>& keys) {
  std::vector<Column> columns{{"measure", "String"},
                              {"unit", "Enum8('nanoseconds' = 0, 'bytes' = 1, 'count' = 2)"},
                              {"is_level", "UInt8"}};
  columns.insert(columns.end(), keys.begin(), keys.end());
  columns.insert(columns.end(), {{"weight", "UInt64", kSum}, {"ticks", "UInt64", kSum}});
  return columns;
}

std::string createTable(std::string_view name, std::string_view columns, std::string_view engine,
                        std::string_view partition, std::string_view order,
                        int granularity = 8192) {
  return fmt::format(
      "CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = {} {}{} ORDER BY ({}) "
      "SETTINGS index_granularity = {}",
      name, columns, engine, partition.empty() ? "" : "PARTITION BY ", partition, order,
      granularity);
}

// Names are looked up by ids that lie far apart, so their index is fine.
std::string createNames(std::string_view name, std::string_view columns) {
  return createTable(name, fmt::format("day UInt32, id {}, {}", kId, columns), "ReplacingMergeTree",
                     "day", "id", 128);
}

std::string selectForView(const DataTable& table, const std::string& database) {
  const auto counted = [&](std::string_view columns) {
    return fmt::format(
        "SELECT level, {0} FROM `{1}`.{2} "
        "WHERE commit_id IN (SELECT commit_id FROM `{1}`.counted_commits)",
        columns, database, table.name());
  };
  if (&table != &dataTables()[kRequests] && &table != &dataTables()[kRequestDetails]) {
    return counted(table.columnNames());
  }
  const auto withStatus = [&](const std::string& status) {
    return absl::StrReplaceAll(table.columnNames(), {{"status", status}});
  };
  return fmt::format(
      "SELECT level, {}, ['{}'][ending + 1] AS outcome FROM ({})",
      withStatus(fmt::format("toUInt32(stored % {}) AS status", kOutcomeFactor)),
      fmt::join(kOutcomeNames, "', '"),
      counted(withStatus(fmt::format("status AS stored, {} AS ending", kOutcomeNumber))));
}

}  // namespace

std::string DataTable::columnNames() const {
  std::string names;
  for (const auto& column : columns) {
    names += (names.empty() ? "" : ", ") + column.name;
  }
  return names;
}

const std::vector<DataTable>& dataTables() {
  static const std::vector<Column> kSamples{{"stack_id", kId},
                                            {"opcode", "String"},
                                            {"state", kState},
                                            {"weight_ns", "UInt64", kSum},
                                            {"ticks", "UInt64", kSum}};
  static const std::vector<Column> kTotals{
      {"kind", kTotalKind},           {"code", "UInt32"},
      {"weight_ns", "UInt64", kSum},  {"quantity", "UInt64", kSum},
      {"errors", "UInt64", kSum},     {"cpu_ns", "UInt64", kSum},
      {"longest_ns", "UInt64", kMax}, {"peak_memory_bytes", "UInt64", kMax}};
  static const auto kMeasuredTotals = measured({{"kind", kTotalKind}, {"code", "UInt32"}});
  static const auto kRequestColumns = placed(true, {{"id", "String"},
                                                    {"method", "String"},
                                                    {"status", "UInt32"},
                                                    {"pid", "UInt32"},
                                                    {"start_ns", "UInt64"},
                                                    {"wall_ns", "UInt64"},
                                                    {"cpu_ns", "UInt64"},
                                                    {"peak_memory_bytes", "UInt64"},
                                                    {"draw", "UInt32"},
                                                    {"omitted_ns", "UInt64"},
                                                    {"route", "String"},
                                                    {"uid", "String"},
                                                    {"step_offsets_ns", "Array(Int64)"},
                                                    {"step_weights_ns", "Array(UInt64)"},
                                                    {"step_stack_ids", "Array(FixedString(16))"},
                                                    {"step_states", "Array(UInt8)"}});
  static const auto kDetailColumns = [] {
    auto columns = kRequestColumns;
    columns.insert(columns.end(),
                   {{"trace_id", "String"},
                    {"span_id", "String"},
                    {"keeping", "Enum8('until_displaced' = 0, 'always' = 1, 'briefly' = 2)"}});
    return columns;
  }();
  static const std::vector<DataTable> kTables{
      {"host_samples", placed(true, kSamples), "host, service, stack_id"},
      {"fleet_samples", placed(false, kSamples), "service, stack_id"},
      {"host_totals", placed(true, kTotals), "kind, host, context_id"},
      {"fleet_totals", placed(false, kTotals), "kind, service, context_id"},
      {"function_times",
       {{"time", "DateTime", kTime},
        {"service", "String"},
        {"function_id", kId},
        {"state", kState},
        {"self_ns", "UInt64", kSum},
        {"total_ns", "UInt64", kSum}},
       "service, function_id"},
      {"requests", kRequestColumns, "id", 512},
      {"speeds",
       placed(
           true,
           {{"cpu_ns", "UInt64", kSum}, {"work_ns", "UInt64", kSum}, {"error_ns", "UInt64", kSum}}),
       "host, service, context_id"},
      {"measured",
       placed(true, measured({{"stack_id", kId}, {"opcode", "String"}, {"state", kState}})),
       "measure, service, stack_id"},
      {"host_measured_totals", placed(true, kMeasuredTotals), "measure, host, context_id"},
      {"fleet_measured_totals", placed(false, kMeasuredTotals), "measure, service, context_id"},
      {"request_details", kDetailColumns, "id", 512},
      {"id_prints", {{"time", "DateTime", kTime}, {"prints", "String"}}, "time", 512}};
  return kTables;
}

std::vector<std::string> tableNames() {
  std::vector<std::string> names{"layout",    "commits", "origins",  "hosts", "pauses",
                                 "functions", "stacks",  "contexts", kBlocks};
  names.insert(names.end(), {"cursors", "leases", "queued", "queued_commits", kUnsent});
  for (const auto& table : dataTables()) {
    names.push_back(table.name());
  }
  return names;
}

std::vector<std::string> schemaStatements(const std::string& database) {
  std::vector<std::string> statements{
      createTable("layout", "version UInt32, shard UInt32, shards UInt32", "ReplacingMergeTree", "",
                  "version, shards, shard"),
      createTable("commits",
                  "level UInt8, epoch UInt32, commit_id UInt64, after UInt64, through UInt64, "
                  "first_time DateTime, last_time DateTime, made DateTime, origins Array(String), "
                  "sequences Array(UInt64)",
                  "MergeTree", kByLevelAndEpoch, "through", 64),
      fmt::format("CREATE VIEW IF NOT EXISTS counted_commits AS {}",
                  fmt::format(kCountedCommits, database)),
      createTable("origins", "month UInt32, origin String, sequence UInt64",
                  "ReplacingMergeTree(sequence)", "month", "origin"),
      createTable("hosts",
                  "day UInt32, host String, last_contact DateTime, saved_ns UInt64, report String",
                  "ReplacingMergeTree(saved_ns)", "day", "host"),
      createTable("pauses", "host String, saved_ns UInt64, pauses String",
                  "ReplacingMergeTree(saved_ns)", "", "host"),
      createTable("cursors", "name String, through UInt64", "ReplacingMergeTree(through)", "",
                  "name"),
      createTable("leases",
                  "name String, serial UInt64, term UInt64, holder String, renewed DateTime",
                  "ReplacingMergeTree(serial)", "", "name"),
      createTable("queued",
                  "epoch UInt32, commit_id UInt64, cursor String, segments UInt64, bytes UInt64, "
                  "stored DateTime",
                  "MergeTree", "epoch", "commit_id"),
      createTable("queued_commits", "epoch UInt32, commit_id UInt64, through UInt64", "MergeTree",
                  "epoch", "through"),
      createTable(kUnsent, "epoch UInt32, commit_id UInt64, piece UInt32, segment String",
                  "MergeTree", "epoch", "commit_id, piece", 32),
      createNames("functions",
                  "name String, file String, class_name String, first_line UInt32, kind UInt8"),
      createNames("stacks",
                  "function_ids Array(FixedString(16)), lines Array(UInt32), tiers Array(UInt8), "
                  "kinds Array(UInt8), outermost Array(UInt8)"),
      createNames("contexts",
                  "service String, route String, label_keys Array(String), "
                  "label_values Array(String)"),
      createTable(kBlocks,
                  "level UInt8, epoch UInt32, commit_id UInt64, part UInt8, block_id UInt64, "
                  "piece UInt32, bytes String",
                  "MergeTree", kByLevelAndEpoch, "part, commit_id, block_id, piece", 32)};
  for (const auto& table : dataTables()) {
    std::string columns = "level UInt8, epoch UInt32, commit_id UInt64";
    for (const auto& column : table.columns) {
      columns += fmt::format(", {} {}", column.name, column.type);
    }
    statements.push_back(createTable(table.name(), columns, "MergeTree", kByLevelAndEpoch,
                                     "commit_id, " + table.order, table.granularity));
    statements.push_back(fmt::format("CREATE VIEW IF NOT EXISTS {} AS {}", table.view,
                                     selectForView(table, database)));
  }
  return statements;
}

}  // namespace hotframe::clickhouse
