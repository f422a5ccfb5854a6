// The tables of one shard. docs/reference/clickhouse-tables.md describes them for users of SQL.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hotframe::clickhouse {

inline constexpr std::uint32_t kSchemaVersion = 1;

// What a row of the totals is about. The first three are the thread states. The numbers are stored.
enum class TotalKind : std::uint8_t { kLost = 3, kRequests = 4, kLatency = 5 };

// Release 0.1.0 inserts rows without naming their columns, so its tables cannot get more. A
// request's stored status therefore has its outcome in the thousands, and the view takes them
// apart.
inline constexpr std::uint32_t kOutcomeFactor = 1000;
inline constexpr const char* kOutcomeNumber =
    "if(status < 1000, status >= 500, intDiv(status, 1000))";

struct Column {
  // What a roll-up does with it.
  enum class Role : std::uint8_t { kKey, kTime, kSum, kMax };

  std::string name;
  std::string type;
  Role role = Role::kKey;
};

// A table whose rows begin with the level, epoch and id of a commit, and count only once that is
// made. A view of the name shows those that count, and the table's own name ends in "_rows".
struct DataTable {
  std::string view;
  std::vector<Column> columns;
  std::string order;
  int granularity = 8192;

  std::string name() const { return view + "_rows"; }
  std::string columnNames() const;
};

enum TableIndex : std::uint8_t {
  kHostSamples,
  kFleetSamples,
  kHostTotals,
  kFleetTotals,
  kFunctionTimes,
  kRequests,
  kSpeeds,
  kMeasured,
  kHostMeasuredTotals,
  kFleetMeasuredTotals,
  // Has the columns that kRequests cannot get, for the requests that need them. Those that are held
  // briefly are only here.
  kRequestDetails,
  kIdPrints,
  kDataTables
};

const std::vector<DataTable>& dataTables();

// The table of blocks/block_table.h. Its rows belong to commits too.
inline constexpr const char* kBlocks = "blocks";
// The last of the tables of push_queue.h.
inline constexpr const char* kUnsent = "unsent";

// Of all tables, without the views.
std::vector<std::string> tableNames();

// They create whatever is missing.
std::vector<std::string> schemaStatements(const std::string& database);

}  // namespace hotframe::clickhouse
