// The Firefox Profiler's processed format, in version 60, the first whose threads share their
// tables. A table is an object of equally long columns. Times are milliseconds since the start.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "daemon/formats/tracks.h"
#include "daemon/formats/writers.h"
#include "daemon/profile/category.h"
#include "daemon/profile/hash_tables.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

using nlohmann::json;

class Columns {
 public:
  Columns(std::initializer_list<const char*> names) : names_(names), columns_(names.size()) {}

  // Returns the row's position.
  template <typename... Values>
  std::size_t add(Values&&... values) {
    auto column = columns_.begin();
    ((column++)->emplace_back(std::forward<Values>(values)), ...);
    return size() - 1;
  }
  std::size_t size() const { return columns_.front().size(); }

  json take() {
    json table{{"length", size()}};
    for (std::size_t i = 0; i < names_.size(); ++i) {
      table[names_[i]] = std::move(columns_[i]);
    }
    return table;
  }

 private:
  std::vector<const char*> names_;
  std::vector<json::array_t> columns_;
};

// In the order of Category. The JIT's subcategories are in the order of JitTier.
json firefoxCategories() {
  constexpr std::array<std::pair<const char*, const char*>, indexOf(Category::kOther) + 1> kAll{{
      {"PHP", "yellow"},
      {"PHP vendor", "brown"},
      {"Internal", "lightblue"},
      {"JIT", "green"},
      {"Native", "blue"},
      {"GC", "orange"},
      {"Compile", "purple"},
      {"Other", "grey"},
  }};
  json all;
  for (const auto& [name, color] : kAll) {
    all.push_back({{"name", name}, {"color", color}, {"subcategories", json::array({"Other"})}});
  }
  for (auto tier = indexOf(JitTier::kInterpreter); tier <= indexOf(JitTier::kStub); ++tier) {
    all[indexOf(Category::kJit)]["subcategories"].push_back(nameOf(static_cast<JitTier>(tier)));
  }
  return all;
}

json requestMarkerSchema() {
  json schema{{"name", "Request"},
              {"tableLabel", "{marker.data.method} {marker.data.route}"},
              {"chartLabel", "{marker.data.method} {marker.data.route}"},
              {"display", {"marker-chart", "marker-table", "timeline-overview"}}};
  for (const auto* key : {"id", "method", "route", "status"}) {
    schema["fields"].push_back({{"key", key}, {"label", key}, {"format", "string"}});
  }
  return schema;
}

json numberOrNull(std::uint32_t number) { return number != 0 ? json(number) : json(); }

double inMilliseconds(Duration time) { return static_cast<double>(time.count()) / 1e6; }

class FirefoxWriter {
 public:
  explicit FirefoxWriter(const Excerpt& excerpt)
      : excerpt_(excerpt), functions_(excerpt.profile.dictionary) {}

  json write() && {
    addStacks();
    json profile{{"meta", meta()}, {"pages", json::array()}};
    for (std::size_t i = 0; const auto& track : tracksOf(excerpt_)) {
      profile["meta"]["initialVisibleThreads"].push_back(i);
      profile["threads"].push_back(thread(track, ++i));
    }
    // Only one, since the viewer drops the weights when it merges several.
    profile["meta"]["initialSelectedThreads"].push_back(0);
    profile["libs"] = std::move(libraries_);
    auto& shared = profile["shared"];
    shared["stringArray"] = std::move(strings_);
    shared["sources"] = sources_.take();
    shared["resourceTable"] = resources_.take();
    shared["nativeSymbols"] = symbols_.take();
    shared["funcTable"] = funcs_.take();
    shared["frameTable"] = frames_.take();
    shared["stackTable"] = stacks_.take();
    return profile;
  }

 private:
  template <typename... Key>
  using Rows = HashMap<std::tuple<Key...>, std::size_t>;

  // The position of what `add` appends, which it does once for each key.
  template <typename... Key>
  static std::size_t once(Rows<Key...>& rows, const typename Rows<Key...>::key_type& key,
                          auto add) {
    const auto found = rows.find(key);
    return found != rows.end() ? found->second : rows.emplace(key, add()).first->second;
  }

  std::size_t string(const std::string& text) {
    return once(stringRows_, {text}, [&] {
      strings_.emplace_back(text);
      return strings_.size() - 1;
    });
  }

  // A library and its resource have the same position.
  std::size_t library(const std::string& path) {
    return once(libraryRows_, {path}, [&] {
      constexpr int kLibraryResource = 1;
      const auto name = path.substr(path.rfind('/') + 1);
      libraries_.push_back({{"name", name},
                            {"debugName", name},
                            {"path", path},
                            {"debugPath", path},
                            {"breakpadId", std::string(33, '0')},
                            {"arch", nullptr},
                            {"codeId", nullptr}});
      return resources_.add(kLibraryResource, libraries_.size() - 1, string(name), nullptr);
    });
  }

  // Each function that ever ran as a JIT's code belongs to the library "JIT".
  void addFunctions() {
    const auto& stacks = excerpt_.profile.dictionary.stacks;
    std::vector<bool> generated(functions_.entries().size());
    for (std::uint32_t i = 1; i < stacks.size(); ++i) {
      if (const auto& frame = stacks[StackId{i}]; frame.tier != JitTier::kUnknown) {
        generated[functions_.numberOf(frame.function)] = true;
      }
    }
    Rows<std::string> sourceRows;
    for (const auto& entry : functions_.entries()) {
      const auto kind = entry.function->kind;
      const bool native = kind == FunctionKind::kNative;
      json resource = -1;
      if (native || generated[funcs_.size()] || kind == FunctionKind::kGenerated) {
        resource = library(!native ? "JIT" : entry.file.empty() ? "[unknown]" : entry.file);
      }
      json source;
      if (!native && !entry.file.empty()) {
        source = once(sourceRows, {entry.file},
                      [&] { return sources_.add(nullptr, string(entry.file)); });
      }
      const bool script = kind == FunctionKind::kUser || kind == FunctionKind::kScript;
      funcs_.add(string(entry.name), script, !script && !native, resource, source,
                 numberOrNull(entry.function->firstLine), nullptr);
      libraryOf_.push_back(resource);
    }
  }

  // Real addresses differ between processes and are not stored, so a symbol's address is its
  // number.
  std::size_t addFrame(std::uint32_t function, const Frame& frame) {
    const auto& entry = functions_.entries()[function];
    const auto category = categoryOf(*entry.function, frame.tier);
    json symbol;
    if (category == Category::kJit || category == Category::kNative) {
      symbol = once(symbolRows_, {function, frame.tier}, [&] {
        const auto tier = nameOf(frame.tier);
        const auto name = tier.empty() ? entry.name : fmt::format("{} [{}]", entry.name, tier);
        return symbols_.add(libraryOf_[function], symbols_.size(), string(name), 1);
      });
    }
    return frames_.add(symbol.is_null() ? json(-1) : symbol, 0, indexOf(category),
                       indexOf(frame.tier), function, symbol, 0, numberOrNull(frame.line), nullptr);
  }

  // A stack's position is one less than its id.
  void addStacks() {
    const auto& stacks = excerpt_.profile.dictionary.stacks;
    limitExport(2 * sizeof(json) * stacks.size());
    addFunctions();
    Rows<std::uint32_t, std::uint32_t, JitTier> frameRows;
    for (std::uint32_t i = 1; i < stacks.size(); ++i) {
      const auto& frame = stacks[StackId{i}];
      const auto function = functions_.numberOf(frame.function);
      stacks_.add(once(frameRows, {function, frame.line, frame.tier},
                       [&] { return addFrame(function, frame); }),
                  frame.caller == StackId{} ? json() : json(indexOf(frame.caller) - 1));
    }
  }

  double at(Time time) const { return inMilliseconds(time - excerpt_.start); }

  // The viewer draws a sample until the next one, so a pause starts with one that has no stack.
  // Long steps are cut up: it draws activity from each sample's CPU time since the one before, and
  // it counts samples where several tracks are selected.
  json samples(const Track& track) const {
    const bool isTime = excerpt_.unit.isTime();
    Columns rows{"time", "stack", "weight", "threadCPUDelta"};
    std::int64_t cpuMicroseconds = 0;
    const auto add = [&](Time time, const json& stack, Duration weight, bool onCpu) {
      rows.add(at(time), stack, isTime ? inMilliseconds(weight) : excerpt_.unit.amount(weight),
               std::exchange(cpuMicroseconds, onCpu ? weight.count() / 1000 : 0));
    };
    for (auto step = track.steps.begin(); step != track.steps.end(); ++step) {
      const auto next = step + 1 != track.steps.end() ? step[1].start : Time::max();
      const auto span =
          std::min<Duration>({step->weight, next - step->start, std::chrono::years(1)});
      const auto pieces = isTime ? std::max<std::int64_t>(1, step->weight / piece_) : 1;
      for (std::int64_t i = 0; i < pieces; ++i) {
        add(step->start + span / pieces * i, indexOf(step->stack) - 1,
            step->weight / pieces + (i == 0 ? step->weight % pieces : Duration{}),
            step->state == ThreadState::kCpu);
      }
      if (isTime && next - step->start - span > piece_) {
        add(step->start + span, nullptr, {}, false);
      }
    }
    auto table = rows.take();
    table["weightType"] = isTime                          ? "tracing-ms"
                          : excerpt_.unit.name == "bytes" ? "bytes"
                                                          : "samples";
    if (!isTime) {
      table.erase("threadCPUDelta");
    }
    return table;
  }

  json markers(const Track& track) {
    constexpr int kIntervalPhase = 1;
    Columns rows{"name", "startTime", "endTime", "phase", "category", "data"};
    for (const auto* request : track.requests) {
      const auto& route = excerpt_.profile.dictionary.contexts[request->context].route;
      rows.add(string("Request"), at(request->start), at(request->start + request->wall),
               kIntervalPhase, indexOf(Category::kOther),
               json{{"type", "Request"},
                    {"id", printable(request->id)},
                    {"method", printable(request->method)},
                    {"route", printable(route)},
                    {"status", request->status != 0 ? std::to_string(request->status) : ""}});
    }
    return rows.take();
  }

  json thread(const Track& track, std::size_t number) {
    json thread{{"name", track.name},
                {"processName", track.name},
                {"processType", "default"},
                {"isMainThread", true},
                {"pid", fmt::format("{}.{}", track.pid, number)},
                {"tid", number},
                {"processStartupTime", 0},
                {"processShutdownTime", nullptr},
                {"registerTime", 0},
                {"unregisterTime", nullptr},
                {"pausedRanges", json::array()}};
    thread["samples"] = samples(track);
    thread["markers"] = markers(track);
    return thread;
  }

  json meta() const {
    return {{"version", 31},
            {"preprocessedProfileVersion", 60},
            {"product", excerpt_.title},
            {"importedFrom", "hotframe " HOTFRAME_VERSION},
            {"startTime", inMilliseconds(excerpt_.start.time_since_epoch())},
            {"interval", excerpt_.unit.isTime() ? inMilliseconds(interval_) : 1},
            {"processType", 0},
            {"stackwalk", 0},
            {"symbolicated", true},
            {"symbolicationNotSupported", true},
            {"sourceCodeIsNotOnSearchfox", true},
            {"usesOnlyOneStackType", false},
            {"sampleUnits", {{"time", "ms"}, {"eventDelay", "ms"}, {"threadCPUDelta", "µs"}}},
            {"categories", firefoxCategories()},
            {"markerSchema", json::array({requestMarkerSchema()})}};
  }

  static constexpr std::int64_t kMaxPieces = 200'000;

  const Excerpt& excerpt_;
  FunctionList functions_;
  Duration interval_ = excerpt_.interval();
  Duration piece_ = std::max(interval_, (excerpt_.profile.sampled() / kMaxPieces).time());

  json::array_t strings_;
  json::array_t libraries_;
  std::vector<json> libraryOf_;  // by function
  Rows<std::string> stringRows_;
  Rows<std::string> libraryRows_;
  Rows<std::uint32_t, JitTier> symbolRows_;
  Columns sources_{"id", "filename"};
  Columns resources_{"type", "lib", "name", "host"};
  Columns symbols_{"libIndex", "address", "name", "functionSize"};
  Columns funcs_{"name",   "isJS",       "relevantForJS", "resource",
                 "source", "lineNumber", "columnNumber"};
  Columns frames_{"address",      "inlineDepth",   "category", "subcategory", "func",
                  "nativeSymbol", "innerWindowID", "line",     "column"};
  Columns stacks_{"frame", "prefix"};
};

}  // namespace

std::string toFirefox(const Excerpt& excerpt) {
  auto text = FirefoxWriter(excerpt).write().dump() + '\n';
  limitExport(text.size());
  return text;
}

}  // namespace hotframe
