#include "daemon/clickhouse/name_reader.h"

#include <fmt/core.h>

#include "daemon/clickhouse/sql.h"

namespace hotframe::clickhouse {
namespace {

// Sorted, each share of the ids takes a different stretch of the table. Returns whether all were
// found.
bool lookUp(const Select& select, std::string_view columns, const std::string& from,
            std::vector<ContentId> ids,
            const std::function<void(const ContentId&, RowReader&)>& readRow) {
  constexpr std::size_t kShare = 50'000;
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::size_t found = 0;
  for (std::size_t at = 0; at < ids.size(); at += kShare) {
    const auto share = std::span(ids).subspan(at, std::min(kShare, ids.size() - at));
    for (auto rows = select(fmt::format("SELECT id, {} FROM {} AND id IN {} LIMIT 1 BY id", columns,
                                        from, setOf(share)));
         rows.more(); ++found) {
      readRow(rows.get<ContentId>(), rows);
    }
  }
  return found == ids.size();
}

}  // namespace

// A stack that is missing has no functions, and becomes one that is missing.
StackId NameReader::stack(const std::vector<ContentId>& functions,
                          const std::vector<std::uint32_t>& lines,
                          const std::vector<JitTier>& tiers) {
  StackId top{};
  for (std::size_t i = 0; i == 0 || i < functions.size(); ++i) {
    top = frames_({top, functions_(functions.empty() ? ContentId{} : functions[i]),
                   i < lines.size() ? lines[i] : 0,
                   i < tiers.size() && tiers[i] <= JitTier::kStub ? tiers[i] : JitTier::kUnknown});
  }
  return top;
}

std::vector<StackId> NameReader::readStacks(const Select& select, const std::string& days) {
  std::vector<StackId> real(laterStacks_.keys().size() + 1);
  std::vector<ContentId> functions;
  std::vector<std::uint32_t> lines;
  std::vector<JitTier> tiers;
  if (!lookUp(select, "function_ids, lines, tiers", "stacks WHERE " + days, laterStacks_.keys(),
              [&](const ContentId& id, RowReader& row) {
                row.read(functions, lines, tiers);
                real.at(indexOf(laterStacks_(id))) = stack(functions, lines, tiers);
              })) {
    std::replace(real.begin() + 1, real.end(), StackId{}, stack({}, {}, {}));
  }
  return real;
}

void NameReader::readFunctions(const Select& select, const std::string& days,
                               Dictionary& dictionary) {
  std::vector<Function> functions(functions_.keys().size(),
                                  {.name = "[unresolved]", .kind = FunctionKind::kMarker});
  missing_ |= !lookUp(select, "name, file, class_name, first_line, kind", "functions WHERE " + days,
                      functions_.keys(), [&](const ContentId& id, RowReader& row) {
                        auto& function = functions.at(indexOf(functions_(id)) - 1);
                        row.read(function.name, function.file, function.className,
                                 function.firstLine, function.kind);
                      });
  for (auto& function : functions) {
    dictionary.functions.add(std::move(function));
  }
}

void NameReader::readContexts(const Select& select, const std::string& days,
                              Dictionary& dictionary) {
  std::vector<ContentId> ids;
  for (const auto& key : contexts_.keys()) {
    ids.push_back(std::get<ContentId>(key));
  }
  HashMap<ContentId, Context> found;
  missing_ |= !lookUp(select, "service, route, label_keys, label_values", "contexts WHERE " + days,
                      std::move(ids), [&](const ContentId& id, RowReader& row) {
                        auto& context = found[id];
                        std::vector<std::string> keys;
                        std::vector<std::string> values;
                        row.read(context.service, context.route, keys, values);
                        for (std::size_t i = 0; i < keys.size(); ++i) {
                          context.labels.emplace_back(keys[i], values.at(i));
                        }
                      });
  for (const auto& [id, host, measure, unit, isLevel] : contexts_.keys()) {
    auto context = found[id];
    context.measure = {measure, unit, isLevel};
    if (!host.empty()) {
      context.setLabel(kHostLabel, host);
    }
    dictionary.contexts.add(std::move(context));
  }
}

void NameReader::finish(const Select& select, const std::string& days, Selection& answer) {
  auto& [dictionary, records] = answer.profile;
  if (const auto real = readStacks(select, days); real.size() > 1) {
    for (auto& sample : records.samples) {
      sample.stack = real[indexOf(sample.stack)];
    }
    for (auto& request : records.requests) {
      for (auto& step : request.steps) {
        step.stack = real[indexOf(step.stack)];
      }
    }
  }
  for (const auto& [caller, called, line, tier] : frames_.keys()) {
    dictionary.stacks.add({caller, called, line, tier});
  }
  for (const auto& name : opcodes_.keys()) {
    dictionary.opcodes.add(name);
  }
  readFunctions(select, days, dictionary);
  readContexts(select, days, dictionary);
  answer.partial = missing_;
}

}  // namespace hotframe::clickhouse
