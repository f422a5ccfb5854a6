// Self and total time by function, line, opcode, file, class, package or part of the engine, and
// time by host, route, service or label.
#include <fmt/core.h>

#include "daemon/profile/engine_part.h"
#include "daemon/profile/hash_tables.h"
#include "daemon/profile/projections/code_sums.h"
#include "daemon/profile/projections/innermost_stacks.h"
#include "daemon/query/code/package_sums.h"
#include "daemon/query/code/stack_tree.h"
#include "daemon/query/code/weights.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"
#include "proto/package.h"

namespace hotframe {
namespace {

enum class By { kFunction, kLine, kOpcode, kFile, kClass, kPackage, kEngine, kAttribute };

struct RowKind {
  By by = By::kAttribute;
  std::string name;
  Attribute attribute;
};

RowKind parseRowKind(const Parameters& parameters) {
  const std::vector<std::string_view> names{"function", "line",    "opcode",   "file",
                                            "class",    "package", "engine",   "host",
                                            "route",    "service", "label:KEY"};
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
  const PackageRow* package = nullptr;

  // What the default order goes by.
  Amount blamed() const { return package != nullptr ? package->caused() : self; }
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
  HashMap<RowKey, std::uint32_t> index_;
  std::vector<Row> rows_;
};

RowKey keyOf(By by, const Function& function, std::uint32_t line) {
  if (by == By::kFunction) {
    return identityOf(function);
  }
  if (by == By::kClass && !function.className.empty()) {
    return {function.className, function.file, 0};
  }
  if (function.file.empty()) {
    return {function.name, "", 0};
  }
  if (by == By::kLine) {
    return {function.name, function.file, line};
  }
  return by == By::kFile ? RowKey{function.file, function.file, 0} : RowKey{"[no class]", "", 0};
}

// An application has hundreds of thousands of lines, so only the rows that are shown get their
// opcodes and what was inside them.
class PlaceRows {
 public:
  PlaceRows(const CodeSums& sums, By by) : sums_(sums), rowOf_(sums.rows().size()) {
    HashMap<std::pair<FunctionId, std::uint32_t>, std::uint32_t> known;
    for (std::size_t i = 0; const auto& part : sums.rows()) {
      const auto& function = sums.dictionary().functions[part.function];
      const auto [at, isNew] = known.try_emplace({part.function, part.line});
      at->second = isNew ? rows_.find(keyOf(by, function, part.line)) : at->second;
      auto& row = rows_.all()[rowOf_[i++] = at->second];
      row.firstLine =
          by == By::kFunction && part.total >= row.total ? function.firstLine : row.firstLine;
      addTo(row.self, part.self);
      addTo(row.total, part.callee == FunctionId{} ? part.total : Amount{});
    }
  }

  std::vector<Row>& all() { return rows_.all(); }

  void addParts(const std::vector<Row*>& shown) {
    std::vector<bool> isShown(all().size());
    for (const auto* row : shown) {
      isShown[row - all().data()] = true;
    }
    for (std::size_t i = 0; i < rowOf_.size(); ++i) {
      if (auto& row = all()[rowOf_[i]]; isShown[rowOf_[i]]) {
        addPart(sums_.rows()[i], sums_.dictionary(), row.opcodes, row.inside);
      }
    }
  }

 private:
  const CodeSums& sums_;
  Rows rows_;
  std::vector<std::uint32_t> rowOf_;  // by the sums' rows
};

std::optional<CodeSums::By> projectionFor(By by) {
  switch (by) {
    case By::kFunction:
      return CodeSums::By::kFunction;
    case By::kLine:
      return CodeSums::By::kLine;
    case By::kFile:
      return CodeSums::By::kFile;
    case By::kClass:
      return CodeSums::By::kClass;
    default:
      return std::nullopt;
  }
}

// Under --own, that is the kernel or a first script such as wp-cron.php.
bool isOfFramework(const Row& row) {
  const std::string_view file = std::get<1>(row.key);
  return !file.empty() && !package::of(file).isOwn;
}

// From here on a sample is in one row, so total time is self time.
Row& addSample(Row& row, const Sample& sample) {
  addTo(row.self, sample.weight);
  row.total = row.self;
  return row;
}

std::vector<Row> rowsOfOpcodes(const Profile& profile) {
  const auto& dictionary = profile.dictionary;
  Rows rows;
  for (const auto& sample : profile.records.samples) {
    const std::string_view opcode = dictionary.opcodes[sample.opcode];
    const auto& leaf = insideOf(dictionary, sample.stack);
    if (!opcode.empty()) {
      addSample(rows.named(opcode), sample).opcodes.try_emplace(opcode);
    } else if (leaf.kind == FunctionKind::kMarker) {
      addSample(rows.named(leaf.name), sample);
    } else if (leaf.kind == FunctionKind::kInternal ||
               blamedFrame(dictionary, sample.stack) != sample.stack) {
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
    if (leaf.kind == FunctionKind::kInternal || isMachineCode(leaf.kind)) {
      addTo(row.inside[leaf.name], sample.weight);
    }
  }
  return std::move(rows.all());
}

std::vector<Row> rowsOfPackages(const PackageSums& sums) {
  std::vector<Row> rows;
  for (const auto& package : sums.rows()) {
    rows.push_back({.key = {package.name, "", 0},
                    .self = package.self,
                    .total = package.total,
                    .package = &package});
  }
  return rows;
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
  return std::move(rows.all());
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
  if (row.package != nullptr) {
    const auto& [sql, http, cache] = row.package->inCalls;
    out.kind = row.package->kind;
    out.caused = {unit.amount(row.package->inLibraries), unit.amount(sql), unit.amount(http),
                  unit.amount(cache)};
  }
  if (requests > 0 && !unit.isLevel) {
    const auto msPerRequest = [&](Amount time) {
      return unit.amount(row.inRequests.value_or(time)) * (unit.isTime() ? 1e3 : 1) /
             static_cast<double>(requests);
    };
    out.selfMsPerRequest = msPerRequest(row.self);
    out.totalMsPerRequest = msPerRequest(row.total);
  }
  return out;
}

// All the rows of one measure, in no order.
class AllRows {
 public:
  AllRows(const Source& source, const Selector& selector, const RowKind& kind)
      : unset_("[no " + kind.attribute.key + "]") {
    const auto by = kind.by;
    Projection* projection = nullptr;
    if (const auto sums = projectionFor(by)) {
      projection = &sums_.emplace(*sums);
    } else if (by != By::kAttribute) {
      projection = by == By::kPackage ? static_cast<Projection*>(&packages_) : &innermost_;
    }
    found = source.aggregate(selector, {.contexts = by == By::kAttribute,
                                        .hosts = kind.attribute.isHost(),
                                        .histograms = false,
                                        .onlyHosts = kind.attribute.isHost(),
                                        .projection = projection});
    leaves_ = innermost_.take();
    if (sums_) {
      places.emplace(*sums_, by);
    } else {
      others_ = by == By::kAttribute ? rowsOfValues(found.profile, kind.attribute, unset_)
                : by == By::kPackage ? rowsOfPackages(packages_)
                : by == By::kOpcode  ? rowsOfOpcodes(leaves_)
                                     : rowsOfEngineParts(leaves_);
    }
  }

  std::vector<Row>& rows() { return places ? places->all() : others_; }

  Selection found;
  std::optional<PlaceRows> places;

 private:
  // The rows' names lie in these.
  const std::string unset_;
  std::optional<CodeSums> sums_;
  PackageSums packages_;
  // An opcode or a part of the engine shows in the innermost frames.
  InnermostStacks innermost_{{.opcodes = true}};
  Profile leaves_;
  std::vector<Row> others_;
};

// The numbers of blocks are a measure of their own, which is stored apart from the bytes.
void addBlocks(const Source& source, const Selector& ofBlocks, const RowKind& kind,
               const std::vector<Row*>& shown, TopAnswer& answer) {
  HashMap<RowKey, TopRow*> byKey;
  for (std::size_t i = 0; auto& row : answer.rows) {
    row.selfBlocks = row.totalBlocks = 0;
    byKey[shown[i++]->key] = &row;
  }
  AllRows blocks(source, ofBlocks, kind);
  const auto unit = source.unit(ofBlocks);
  for (const auto& row : blocks.rows()) {
    if (const auto found = byKey.find(row.key); found != byKey.end()) {
      found->second->selfBlocks = unit.amount(row.self);
      found->second->totalBlocks = unit.amount(row.total);
    }
  }
  answer.partial = answer.partial || blocks.found.partial;
}

}  // namespace

TopAnswer top(const Source& source, const Parameters& parameters) {
  auto selector = parseSelector(parameters);
  // A leak is a line's doing, and not that of the built-in function that made the value.
  const auto kind = selector.measure == "retained" && !parameters.has("by")
                        ? RowKind{By::kLine, "line"}
                        : parseRowKind(parameters);
  const auto by = kind.by;
  const bool byTotal = parameters.choice("sort", {"self", "total"}) == 1U;
  const auto limit = parseLimit(parameters);
  if (by == By::kEngine && !parameters.has("time")) {
    selector.state = ThreadState::kCpu;
  }
  AllRows all(source, selector, kind);
  const auto& profile = all.found.profile;
  const auto unit = source.unit(selector);

  TopAnswer answer{{all.found.partial},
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

  std::vector<Row*> sorted;
  Amount inFramework;
  for (auto& row : all.rows()) {
    if (all.places && selector.own && isOfFramework(row)) {
      addTo(inFramework, row.self);
    } else if (row.total > Amount{} || row.self > Amount{}) {
      sorted.push_back(&row);
    }
  }
  answer.rowCount = sorted.size();
  const auto order = [&](const Row* row) {
    return byTotal ? std::tuple(-row->total, -row->self, row->key)
                   : std::tuple(-row->blamed(), -row->total, row->key);
  };
  const auto shown = std::min(limit, sorted.size());
  std::partial_sort(sorted.begin(), sorted.begin() + shown, sorted.end(),
                    [&](const Row* a, const Row* b) { return order(a) < order(b); });
  sorted.resize(shown);
  if (all.places) {
    all.places->addParts(sorted);
  }
  for (const auto* row : sorted) {
    const auto requests = by == By::kAttribute ? row->requests
                          : selector.route     ? answer.requests
                                               : 0;
    answer.rows.push_back(presentRow(*row, requests, unit));
  }
  if (const auto* memory = memoryMeasure(selector.measureName()); memory != nullptr && shown > 0) {
    auto ofBlocks = selector;
    ofBlocks.measure = memory->blocks;
    addBlocks(source, ofBlocks, kind, sorted, answer);
  }

  if (inFramework > Amount{}) {
    answer.note = joinNotes(
        fmt::format("{} more is the framework's own work, which none of your functions asked for",
                    formatAmount(unit.amount(inFramework), unit.name)),
        caveatsOf(source, selector));
  } else if (sorted.empty()) {
    answer.note = explainNoSamples(source, selector);
  } else {
    const bool isUnsure = by == By::kEngine && answer.rows.front().name == kEngineOrJit;
    answer.note = joinNotes(isUnsure ? "to tell the engine's parts from the JIT's code, sample "
                                       "with PERF_NATIVE=1 or \"hotframe record --native\""
                                     : "",
                            caveatsOf(source, selector));
  }
  return answer;
}

}  // namespace hotframe
