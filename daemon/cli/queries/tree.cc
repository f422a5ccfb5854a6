// hotframe tree: the call tree.
#include <fmt/core.h>

#include "daemon/cli/queries/answer_tables.h"
#include "daemon/cli/queries/query_commands.h"

namespace hotframe {
namespace {

// What stands before each name. An only callee is not indented, or a framework's fifty layers
// would push the names off the screen.
std::vector<std::string> branchesOf(const std::vector<TreeRow>& rows) {
  std::vector<bool> hasLater(rows.size());
  std::vector<bool> seen;  // by depth
  for (auto i = rows.size(); i-- > 0;) {
    seen.resize(std::min<std::size_t>(rows[i].depth, i) + 1);
    hasLater[i] = seen.back();
    seen.back() = true;
  }
  std::vector<std::string> branches;
  std::vector<std::string> below;  // by depth: what the rows under that one start with
  for (std::size_t i = 0; i < rows.size(); ++i) {
    below.resize(std::min<std::size_t>(rows[i].depth, i));
    const auto start = below.empty() ? "" : below.back();
    const bool isFirst = i == 0 || rows[i - 1].depth < rows[i].depth;
    const bool isOnly = isFirst && !hasLater[i];
    branches.push_back(start + (isOnly ? "" : hasLater[i] ? "├─ " : "└─ "));
    below.push_back(start + (isOnly ? "" : hasLater[i] ? "│  " : "   "));
  }
  return branches;
}

void renderTree(const TreeAnswer& answer) {
  if (!answer.function.name.empty()) {
    printLine(functionHeadline(answer));
    printLine("");
  }
  const double whole = answer.function.totalSeconds;
  const auto branches = branchesOf(answer.rows);
  TextTable table({">TOTAL%", ">TOTAL", "", ">SELF", "FUNCTION", "LOCATION"});
  for (std::size_t i = 0; const auto& [depth, function, self] : answer.rows) {
    table.add({percent(function.totalSeconds, whole),
               formatAmount(function.totalSeconds, answer.unit), bar(function.totalSeconds, whole),
               self > 0 ? formatAmount(self, answer.unit) : "", branches[i++] + function.name,
               function.name == function.file ? "" : location(function.file, function.line)});
  }
  table.print();
  if (answer.hiddenCalls > 0) {
    printLine(fmt::format("and {} (--min 0 without --depth shows all)",
                          counted(answer.hiddenCalls, "smaller or deeper call")));
  }
}

}  // namespace

Command treeCommand() {
  return {"tree",
          "Show the call tree",
          Options{{"function", "FUNCTION?", "Start at this function instead of the roots"},
                  fileOption(),
                  {"--min", "PERCENT",
                   "Hide calls that take less than this share of the tree (default: 1%)"},
                  {"--depth", "LEVELS", "Show only this many levels"}} +
              measuredOptions(),
          {"hotframe tree -i profile.hotframe --min 5%", "hotframe tree Kernel::handle --depth 3"},
          [](const Parameters& parameters) {
            return showFunction<TreeAnswer>(ask("tree", tree, parameters), parameters, renderTree);
          }};
}

}  // namespace hotframe
