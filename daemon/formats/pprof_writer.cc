// pprof's gzipped protobuf. Parca wants the ids of each table to count from one.
#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <protozero/pbf_builder.hpp>

#include "daemon/formats/gzip.h"
#include "daemon/formats/pprof_fields.h"
#include "daemon/formats/writers.h"
#include "daemon/text/escape.h"

namespace hotframe::pprof {
namespace {

using protozero::pbf_builder;

// Pyroscope refuses a whole profile unless each label's name is one that Prometheus allows, and it
// keeps those that begin with two underscores for itself.
std::string allowedLabelName(std::string key) {
  std::replace_if(
      key.begin(), key.end(), [](char c) { return !absl::ascii_isalnum(c); }, '_');
  const bool isTaken = key == kServiceLabel || key == kRouteLabel || key == kStateLabel;
  const bool startsWell = !key.empty() && !absl::ascii_isdigit(key[0]) && !key.starts_with("__") &&
                          key != "_";  // "_2" may follow
  return isTaken || !startsWell ? "label_" + key : key;
}

// By key. Those that need no change come first, and a name that is then in use gets a number.
std::map<std::string_view, std::string> labelNamesOf(const Dictionary& dictionary) {
  std::map<std::string_view, std::string> names;
  for (std::uint32_t i = 1; i < dictionary.contexts.size(); ++i) {
    for (const auto& [key, value] : dictionary.contexts[ContextId{i}].labels) {
      names.try_emplace(key);
    }
  }
  absl::flat_hash_map<std::string, std::uint32_t> uses;
  for (auto& [key, name] : names) {
    name = allowedLabelName(std::string(key));
    uses[name] += name == key ? 1 : 0;
  }
  for (auto& [key, name] : names) {
    for (const auto stem = name; name != key && uses[name] > 0;) {
      name = fmt::format("{}_{}", stem, ++uses[stem]);
    }
    uses[name] = std::max(uses[name], 1U);
  }
  return names;
}

class Writer {
 public:
  explicit Writer(const Excerpt& excerpt)
      : excerpt_(excerpt),
        dictionary_(excerpt.profile.dictionary),
        functions_(dictionary_),
        whole_(wholeUnitOf(excerpt)),
        labelNames_(labelNamesOf(dictionary_)) {
    intern("");
  }

  std::string write() && {
    addTypes();
    addFunctions();
    addLocations();
    for (const auto& sample : excerpt_.profile.records.samples) {
      addSample(sample);
      limitExport(bytes_.size());
    }
    return std::move(bytes_);
  }

 private:
  static constexpr std::uint64_t kOnlyMapping = 1;

  // A new string is written at once, so no nested message may be open.
  std::int64_t intern(const std::string& text) {
    const auto [at, isNew] = strings_.try_emplace(text, strings_.size());
    if (isNew) {
      out_.add_string(ProfileField::kString, text);
    }
    return at->second;
  }

  void addType(ProfileField field, const std::string& type, const std::string& unit) {
    const auto typeAt = intern(type);
    const auto unitAt = intern(unit);
    pbf_builder<ValueTypeField> out(out_, field);
    out.add_int64(ValueTypeField::kType, typeAt);
    out.add_int64(ValueTypeField::kUnit, unitAt);
  }

  bool isWall() const { return excerpt_.unit.isSampledTime() && !excerpt_.state; }

  // The CPU time alone has the types of a Go CPU profile, which is what scrapers file it under.
  void addTypes() {
    const bool isTime = excerpt_.unit.isSampledTime();
    const auto type = isTime || !excerpt_.unit.measure.empty() ? excerpt_.measure() : whole_.unit;
    const auto unit = excerpt_.unit.isTime() || whole_.unit == "bytes" ? whole_.unit : "count";
    if (isTime) {
      addType(ProfileField::kSampleType, "samples", "count");
    }
    if (isWall()) {
      addType(ProfileField::kSampleType, "cpu", unit);
    }
    addType(ProfileField::kSampleType, type, unit);
    addType(ProfileField::kPeriodType, type, unit);
    out_.add_int64(ProfileField::kPeriod, isTime ? excerpt_.interval().count() : 1);
    out_.add_int64(ProfileField::kDefaultSampleType, intern(type));
    out_.add_int64(ProfileField::kTimeNanos, excerpt_.start.time_since_epoch().count());
    out_.add_int64(ProfileField::kDurationNanos, excerpt_.length.count());
  }

  // Functions have no system name: pprof would take it for C++, and cut what is in brackets.
  void addFunctions() {
    for (std::uint64_t id = 0; const auto& entry : functions_.entries()) {
      const auto name = intern(entry.name);
      const auto file = intern(entry.file);
      pbf_builder<FunctionField> out(out_, ProfileField::kFunction);
      out.add_uint64(FunctionField::kId, ++id);
      out.add_int64(FunctionField::kName, name);
      out.add_int64(FunctionField::kFile, file);
      out.add_int64(FunctionField::kStartLine, entry.function->firstLine);
    }
    // This tells readers that there is no binary to look for.
    pbf_builder<MappingField> out(out_, ProfileField::kMapping);
    out.add_uint64(MappingField::kId, kOnlyMapping);
    out.add_bool(MappingField::kHasFunctions, true);
    out.add_bool(MappingField::kHasFileNames, true);
    out.add_bool(MappingField::kHasLineNumbers, true);
  }

  void addLocations() {
    absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> known;
    locationOf_.resize(dictionary_.stacks.size());
    for (std::uint32_t i = 1; i < locationOf_.size(); ++i) {
      const auto& frame = dictionary_.stacks[StackId{i}];
      const auto function = functions_.numberOf(frame.function) + 1;
      const auto [at, isNew] =
          known.try_emplace({function, frame.line}, static_cast<std::uint32_t>(known.size() + 1));
      locationOf_[i] = at->second;
      if (isNew) {
        pbf_builder<LocationField> out(out_, ProfileField::kLocation);
        out.add_uint64(LocationField::kId, at->second);
        out.add_uint64(LocationField::kMapping, kOnlyMapping);
        pbf_builder<LineField> line(out, LocationField::kLine);
        line.add_uint64(LineField::kFunction, function);
        line.add_int64(LineField::kLine, frame.line);
      }
    }
  }

  using Labels = std::vector<std::pair<std::int64_t, std::int64_t>>;

  const Labels& labelsOf(const Sample& sample) {
    const auto& leaf = dictionary_.leaf(sample.stack).name;
    const bool showsState = isWall() && leaf != kLostFrame && leaf != kOmittedFrame;
    const auto state = showsState ? nameOf(sample.state) : "";
    const auto [at, isNew] = labels_.try_emplace({sample.context, state});
    if (!isNew) {
      return at->second;
    }
    const auto add = [&labels = at->second, this](const std::string& key, std::string_view value) {
      if (!value.empty()) {
        const auto keyAt = intern(key);
        labels.emplace_back(keyAt, intern(printable(value)));
      }
    };
    const auto& context = dictionary_.contexts[sample.context];
    add(kServiceLabel, context.service);
    add(kRouteLabel, context.route);
    add(kStateLabel, state);
    for (const auto& [key, value] : context.labels) {
      add(labelNames_.at(key), value);
    }
    return at->second;
  }

  void addSample(const Sample& sample) {
    const auto& labels = labelsOf(sample);
    pbf_builder<SampleField> out(out_, ProfileField::kSample);
    {
      protozero::packed_field_uint64 locations(out, indexOf(SampleField::kLocations));
      for (auto at = sample.stack; at != StackId{}; at = dictionary_.stacks[at].caller) {
        locations.add_element(locationOf_[indexOf(at)]);
      }
    }
    {
      const auto value = sample.weight.count() / whole_.divisor;
      protozero::packed_field_int64 values(out, indexOf(SampleField::kValues));
      if (excerpt_.unit.isSampledTime()) {
        values.add_element(static_cast<std::int64_t>(sample.ticks));
      }
      if (isWall()) {
        values.add_element(sample.state == ThreadState::kCpu ? value : 0);
      }
      values.add_element(value);
    }
    for (const auto& [key, text] : labels) {
      pbf_builder<LabelField> label(out, SampleField::kLabel);
      label.add_int64(LabelField::kKey, key);
      label.add_int64(LabelField::kText, text);
    }
  }

  const Excerpt& excerpt_;
  const Dictionary& dictionary_;
  FunctionList functions_;
  WholeUnit whole_;
  std::map<std::string_view, std::string> labelNames_;
  std::string bytes_;
  pbf_builder<ProfileField> out_{bytes_};
  absl::flat_hash_map<std::string, std::int64_t> strings_;
  absl::flat_hash_map<std::pair<ContextId, std::string_view>, Labels> labels_;
  std::vector<std::uint32_t> locationOf_;  // by stack
};

}  // namespace
}  // namespace hotframe::pprof

namespace hotframe {

std::string toPprof(const Excerpt& excerpt) { return gzip(pprof::Writer(excerpt).write()); }

}  // namespace hotframe
