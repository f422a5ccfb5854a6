#include "daemon/query/errors/error_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/profile/method.h"

namespace hotframe {

ErrorPlace describeError(const Dictionary& dictionary, StackId stack) {
  const auto& marker = dictionary.leaf(stack);
  ErrorPlace error{marker.file, std::string(callNameOf(marker))};
  if (error.kind == nameOf(Outcome::kOutOfMemory) || error.kind == nameOf(Outcome::kTimeout)) {
    error.cause = std::exchange(error.kind, "fatal");
  }
  while ((stack = dictionary.stacks[stack].caller) != StackId{}) {
    const auto& function = dictionary.leaf(stack);
    if (function.kind != FunctionKind::kInternal && function.kind != FunctionKind::kMarker) {
      error.function = function.name;
      error.file = function.file;
      error.line = dictionary.stacks[stack].line;
      break;
    }
  }
  return error;
}

ErrorPlace withoutLines(ErrorPlace error) {
  error.line = 0;
  error.function.erase(std::min(error.function.find('{'), error.function.size()));
  return error;
}

std::vector<ErrorRow> countErrors(CallSource& source) {
  struct Sums {
    std::uint64_t uncaught = 0;
    std::map<std::array<std::string, 3>, std::uint64_t> routes;
  };
  std::map<ErrorPlace, Sums> errors;
  const auto counted = source.stacksOf(countedErrorsMeasure(), /*byContext=*/true);
  for (const auto& sample : counted.records.samples) {
    const auto& context = counted.dictionary.contexts[sample.context];
    auto& routes = errors[describeError(counted.dictionary, sample.stack)].routes;
    addTo(routes[{context.service, context.route, std::string(context.label(kMethodLabel))}],
          sample.ticks);
  }
  const auto uncaught = source.stacksOf(uncaughtErrorsMeasure(), /*byContext=*/false);
  for (const auto& sample : uncaught.records.samples) {
    addTo(errors[describeError(uncaught.dictionary, sample.stack)].uncaught, sample.ticks);
  }

  std::vector<ErrorRow> rows;
  for (const auto& [error, sums] : errors) {
    auto& row = rows.emplace_back(ErrorRow{error, 0, sums.uncaught});
    for (const auto& [key, count] : sums.routes) {
      addTo(row.count, count);
      row.routes.push_back({key[0], key[1], key[2], count});
    }
    std::ranges::stable_sort(row.routes, std::greater(), &RouteCount::count);
  }
  std::ranges::stable_sort(rows, std::greater(), &ErrorRow::count);
  return rows;
}

std::string errorAndPlace(const ErrorPlace& error) {
  return fmt::format("{}{}{}{}", error.name, error.cause.empty() ? "" : " (" + error.cause + ")",
                     error.file.empty() ? "" : " at " + error.file,
                     error.line == 0 ? "" : fmt::format(":{}", error.line));
}

}  // namespace hotframe
