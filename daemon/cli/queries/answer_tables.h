// The tables that both their own commands and "top --live" show, and what such commands share.
#pragma once

#include <span>

#include "daemon/cli/ask.h"
#include "daemon/text/quantity.h"

namespace hotframe {

std::string topHeadline(const TopAnswer& answer);
TextTable topTable(const TopAnswer& answer);
TextTable callsTable(std::span<const CallRow> rows);
TextTable linesTable(const LinesAnswer& answer);
TextTable callersTable(const CallersAnswer& answer);

// "Cart::total (src/Cart.php:12): 1.20s, 45.0% of all, of which 300ms is its own"
std::string functionHeadline(const FunctionAnswer& answer);
std::string linesHeadline(const LinesAnswer& answer);

// Its name, cut to what a table has room for.
std::string briefCall(const CallRow& row);

// "80% in md5, 10% in [gc]"
std::string mostlyIn(const std::vector<Callee>& parts, double whole);

Option fileOption();
Option sourceRootOption();

// With the source, which is read here and never by a daemon.
LinesAnswer askLines(Parameters parameters);

// As `show`, but lists the candidates if the name fitted several functions, which is wrong usage.
template <typename T, typename Render>
int showFunction(const std::string& json, const Parameters& parameters, Render render) {
  show<T>(json, parameters, [&](const T& answer) {
    TextTable table({">TOTAL%", ">TOTAL", "CANDIDATE", "LOCATION"});
    for (const auto& row : answer.candidates) {
      table.add({percent(row.totalSeconds, answer.profileSeconds),
                 formatAmount(row.totalSeconds, answer.unit), row.name,
                 location(row.file, row.line)});
    }
    table.print();
    if (answer.function.totalSeconds > 0) {
      render(answer);
    }
  });
  return fromJson<T>(json).candidates.empty() ? 0 : 2;
}

// Runs until the user quits.
int runLiveTop(const Parameters& parameters);

}  // namespace hotframe
