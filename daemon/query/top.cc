// Self and total time by function, line, opcode, file, class or part of the engine, and time by
// host, route, service or label.
#include <absl/container/flat_hash_map.h>

#include "daemon/profile/engine_part.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"
#include "daemon/query/stack_tree.h"
#include "daemon/query/weights.h"

namespace hotframe {
namespace {

enum class By { kFunction, kLine, kOpcode, kFile, kClass, kEngine, kAttribute };

struct RowKind {
  By by = By::kAttribute;
  std::string name;
  Attribute attribute;
};

RowKind parseRowKind(const Parameters& parameters) {
  const std::vector<std::string_view> names{"function", "line", "opcode", "file",    "class",
                                            "engine",   "host", "route",  "service", "label:KEY"};
  const auto text = parameters.get("by").value_or("");
  if (const auto attribute = Attribute::named(text)) {
    if (attribute->key.empty()) {
      throw UsageError("--by: give the label's key too, as in label:release");
    }
    const bool isLabel = text.size() > attribute->key.size();
    return {By::kAttribute, (isLabel ? "label:" : "") + attribute->key, *attribute};
  }
  const auto position = parameters.choice("by", names).value_or(0);
  return {static_cast<By>(position), std::string(names[position])};
}

// A row's name, file and line.
using RowKey = std::tuple<std::string_view, std::string_view, std::uint32_t>;

struct Row {
  RowKey key;
  std::uint32_t firstLine = 0;
  Amount self{};
  Amount total{};
  // Of an attribute's value: its requests, and the time inside them.
  std::uint64_t requests = 0;
  std::optional<Amount> inRequests;
  WeightsByName opcodes;
  WeightsByName inside;
};

class Rows {
 public:
  std::uint32_t find(const RowKey& key) {
    const auto [at, isNew] = index_.try_emplace(key, static_cast<std::uint32_t>(rows_.size()));
    if (isNew) {
      rows_.push_back({key});
    }
    return at->second;
  }
  Row& named(std::string_view name, std::string_view file = {}) {
    const auto position = find({name, file, 0});
    return rows_[position];
  }
  std::vector<Row>& all() { return rows_; }

 private:
  absl::flat_hash_map<RowKey, std::uint32_t> index_;
  std::vector<Row> rows_;
};

std::vector<Row> rowsOfFunctions(const FunctionTimes& times) {
  Rows rows;
  rows.all().reserve(times.functions.size());
  for (const auto& time : times.functions) {
    const auto& function = times.profile.dictionary.functions[time.function];
    const auto position = rows.find(identityOf(function));
    auto& row = rows.all()[position];
    row.firstLine = time.total >= row.total ? function.firstLine : row.firstLine;
    addTo(row.self, time.self);
    addTo(row.total, time.total);
  }
  return std::move(rows.all());
}

// None for a frame that has no such thing. Its time then belongs to its caller.
std::optional<RowKey> keyOf(By by, const Function& function, std::uint32_t line, bool isBuiltIn) {
  if (isBuiltIn && isMachineCode(function)) {
    return std::nullopt;
  }
  if (by == By::kClass && !function.className.empty()) {
    return RowKey{function.className, function.file, 0};
  }
  if (function.file.empty()) {
    return std::nullopt;
  }
  if (by == By::kLine) {
    return RowKey{function.name, function.file, line};
  }
  return by == By::kFile ? RowKey{function.file, function.file, 0} : RowKey{"[no class]", "", 0};
}

std::vector<Row> rowsOfFrames(const Profile& profile, By by) {
  const auto& dictionary = profile.dictionary;
  const auto builtIn = builtInLeaves(dictionary);
  Rows rows;
  std::vector<std::uint32_t> rowOf(dictionary.stacks.size());
  // Millions of frames are at a few thousand places, and names are slow to look up.
  absl::flat_hash_map<std::tuple<FunctionId, std::uint32_t, bool>, std::uint32_t> rowOfSite;
  std::vector<bool> borrowsRow(dictionary.stacks.size());
  for (std::uint32_t i = 1; i < rowOf.size(); ++i) {
    const auto& frame = dictionary.stacks[StackId{i}];
    const auto& function = dictionary.functions[frame.function];
    const auto key = keyOf(by, function, frame.line, builtIn[i]);
    // Other tools' profiles have functions of the program without a file.
    borrowsRow[i] = !key && frame.caller != StackId{} && function.kind != FunctionKind::kUser;
    if (borrowsRow[i]) {
      rowOf[i] = rowOf[indexOf(frame.caller)];
      continue;
    }
    const auto [known, isNew] = rowOfSite.try_emplace({frame.function, frame.line, !key});
    if (isNew) {
      known->second = rows.find(key.value_or(RowKey{function.name, "", 0}));
    }
    rowOf[i] = known->second;
  }
  for (const auto& sample : profile.records.samples) {
    const auto i = indexOf(sample.stack);
    auto& row = rows.all()[rowOf[i]];
    addTo(row.self, sample.weight);
    if (borrowsRow[i]) {
      addTo(row.inside[insideOf(dictionary, sample.stack).name], sample.weight);
    } else if (by == By::kLine && sample.opcode != OpcodeId{}) {
      addTo(row.opcodes[dictionary.opcodes[sample.opcode]], sample.weight);
    }
  }
  const auto totals = totalsByRow(dictionary, rowOf, inclusiveWeights(profile), rows.all().size());
  for (std::size_t i = 0; i < totals.size(); ++i) {
    rows.all()[i].total = totals[i];
  }
  return std::move(rows.all());
}

// From here on a sample is in one row, so total time is self time.
Row& addSample(Row& row, const Sample& sample) {
  addTo(row.self, sample.weight);
  row.total = row.self;
  return row;
}

std::vector<Row> rowsOfOpcodes(const Profile& profile) {
  const auto& dictionary = profile.dictionary;
  const auto builtIn = builtInLeaves(dictionary);
  Rows rows;
  for (const auto& sample : profile.records.samples) {
    const std::string_view opcode = dictionary.opcodes[sample.opcode];
    const auto& leaf = insideOf(dictionary, sample.stack);
    if (!opcode.empty()) {
      addSample(rows.named(opcode), sample).opcodes.try_emplace(opcode);
    } else if (leaf.kind == FunctionKind::kMarker) {
      addSample(rows.named(leaf.name), sample);
    } else if (leaf.kind == FunctionKind::kInternal || builtIn[indexOf(sample.stack)]) {
      addTo(addSample(rows.named("[internal]"), sample).inside[leaf.name], sample.weight);
    } else {
      addSample(rows.named("[no opcode]"), sample);
    }
  }
  return std::move(rows.all());
}

std::vector<Row> rowsOfEngineParts(const Profile& profile) {
  const auto parts = enginePartsOf(profile.dictionary);
  Rows rows;
  for (const auto& sample : profile.records.samples) {
    auto& row = addSample(rows.named(parts[indexOf(sample.stack)]), sample);
    const auto& leaf = profile.dictionary.leaf(sample.stack);
    if (leaf.kind == FunctionKind::kInternal || isMachineCode(leaf)) {
      addTo(row.inside[leaf.name], sample.weight);
    }
  }
  return std::move(rows.all());
}

// `unset` names the row of the samples that lack the attribute, and has to outlive the rows.
std::vector<Row> rowsOfValues(const Profile& profile, const Attribute& attribute,
                              std::string_view unset) {
  Rows rows;
  const auto rowOf = [&](ContextId context) -> Row& {
    const auto value = attribute.valueIn(profile.dictionary.contexts[context]);
    return rows.named(value.empty() ? unset : value);
  };
  for (const auto& sample : profile.records.samples) {
    auto& row = addSample(rowOf(sample.context), sample);
    const bool isInRequest = !profile.dictionary.contexts[sample.context].route.empty();
    row.inRequests = row.inRequests.value_or(Amount{});
    addTo(*row.inRequests, isInRequest ? sample.weight : Amount{});
  }
  for (const auto& total : profile.records.requestTotals) {
    addTo(rowOf(total.context).requests, total.stats.count);
  }
  std::erase_if(rows.all(), [](const Row& row) { return row.self == Amount{}; });
  return std::move(rows.all());
}

std::vector<Row> rowsOfCode(By by, const FunctionTimes& found) {
  switch (by) {
    case By::kFunction:
      return rowsOfFunctions(found);
    case By::kOpcode:
      return rowsOfOpcodes(found.profile);
    case By::kEngine:
      return rowsOfEngineParts(found.profile);
    default:
      return rowsOfFrames(found.profile, by);
  }
}

TopRow presentRow(const Row& row, std::uint64_t requests, const Unit& unit) {
  const auto& [name, file, line] = row.key;
  TopRow out{.name = std::string(name),
             .file = std::string(file),
             .line = line != 0 ? line : row.firstLine,
             .opcode = std::string(heaviest(row.opcodes)),
             .selfSeconds = unit.amount(row.self),
             .totalSeconds = unit.amount(row.total),
             .inside = largestFirst(row.inside, unit)};
  if (requests > 0) {
    const auto msPerRequest = [&](Amount time) {
      return unit.amount(row.inRequests.value_or(time)) * (unit.isTime() ? 1e3 : 1) /
             static_cast<double>(requests);
    };
    out.selfMsPerRequest = msPerRequest(row.self);
    out.totalMsPerRequest = msPerRequest(row.total);
  }
  return out;
}

}  // namespace

TopAnswer top(const Source& source, const Parameters& parameters) {
  auto selector = parseSelector(parameters);
  const auto kind = parseRowKind(parameters);
  const auto by = kind.by;
  const bool byAttribute = by == By::kAttribute;
  const bool byTotal = parameters.choice("sort", {"self", "total"}) == 1U;
  const auto limit = parseLimit(parameters);
  if (by == By::kEngine && !parameters.has("time")) {
    selector.state = ThreadState::kCpu;
  }
  const Grouping grouping{.stacks = !byAttribute,
                          .contexts = byAttribute,
                          .hosts = !byAttribute || kind.attribute.isHost(),
                          .histograms = false};
  const auto found = by == By::kFunction ? source.functionTimes(selector)
                                         : FunctionTimes{source.aggregate(selector, grouping)};
  const auto& profile = found.profile;
  const auto unit = source.unit(selector);

  TopAnswer answer{{found.partial},
                   kind.name,
                   unit.amount(profile.sampled()),
                   unit.amount(profile.lost()),
                   profile.ticks()};
  answer.unit = unit.name;
  for (const auto& sample : profile.records.samples) {
    addState(answer.states, sample.state, sample.weight, unit);
  }
  for (const auto& total : profile.records.requestTotals) {
    addTo(answer.requests, total.stats.count);
  }

  const auto unset = "[no " + kind.attribute.key + "]";
  const auto rows =
      byAttribute ? rowsOfValues(profile, kind.attribute, unset) : rowsOfCode(by, found);
  std::vector<const Row*> sorted;
  sorted.reserve(rows.size());
  for (const auto& row : rows) {
    sorted.push_back(&row);
  }
  const auto order = [&](const Row* row) {
    return byTotal ? std::tuple(-row->total, -row->self, row->key)
                   : std::tuple(-row->self, -row->total, row->key);
  };
  const auto shown = std::min(limit, rows.size());
  std::partial_sort(sorted.begin(), sorted.begin() + shown, sorted.end(),
                    [&](const Row* a, const Row* b) { return order(a) < order(b); });
  sorted.resize(shown);
  answer.rowCount = rows.size();
  for (const auto* row : sorted) {
    const auto requests = byAttribute ? row->requests : selector.route ? answer.requests : 0;
    answer.rows.push_back(presentRow(*row, requests, unit));
  }

  if (rows.empty()) {
    answer.note = explainNoSamples(source, selector);
  } else if (by == By::kEngine && answer.rows.front().name == kEngineOrJit) {
    answer.note =
        "to tell the engine's parts from the JIT's code, sample with PERF_NATIVE=1 or \"hotframe "
        "record --native\"";
  } else {
    answer.note = caveatsOf(source, selector);
  }
  return answer;
}

}  // namespace hotframe
