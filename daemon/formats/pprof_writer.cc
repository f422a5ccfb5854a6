// pprof's gzipped protobuf. Parca wants the ids of each table to count from one.
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <protozero/pbf_builder.hpp>
#include <set>
#include <span>

#include "daemon/formats/gzip.h"
#include "daemon/formats/pprof_fields.h"
#include "daemon/formats/writers.h"
#include "daemon/profile/hash_tables.h"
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

class LabelNames {
 public:
  // Keys that need no change come first, and a name that is then in use gets a number.
  void addKeysOf(const Dictionary& dictionary) {
    std::set<std::string> keys;
    for (const auto& context : dictionary.contexts.all()) {
      for (const auto& [key, value] : context.labels) {
        keys.insert(key);
      }
    }
    for (const bool changed : {false, true}) {
      for (const auto& key : keys) {
        const auto stem = allowedLabelName(key);
        if ((stem != key) == changed && !names_.contains(key)) {
          auto name = stem;
          while (uses_[name] > 0) {
            name = fmt::format("{}_{}", stem, ++uses_[stem]);
          }
          uses_[name] = 1;
          names_[key] = name;
        }
      }
    }
  }

  const std::string& of(const std::string& key) const { return names_.at(key); }

 private:
  HashMap<std::string, std::string> names_;  // by key
  HashMap<std::string, std::uint32_t> uses_;
};

// A message's repeated fields may come in any order, so each piece adds what is new to the tables.
class Writer final : public PieceWriter {
 public:
  Writer(const Excerpt& whole, ByteSink sink)
      : isTime_(whole.unit.isSampledTime()),
        isWall_(isTime_ && !whole.state),
        memory_(memoryMeasure(whole.unit.measure)),
        whole_(wholeUnitOf(whole)),
        zipped_(std::move(sink)) {
    labelNames_.addKeysOf(whole.profile.dictionary);
    intern("");
    addTypes(whole);
  }

  void add(const Profile& piece) override {
    const auto& dictionary = piece.dictionary;
    labelNames_.addKeysOf(dictionary);
    labels_.clear();
    const auto functionOf = addFunctions(dictionary);
    if (!std::exchange(hasMapping_, true)) {
      addMapping();
    }
    addLocations(dictionary.stacks, functionOf);
    for (const auto& sample : piece.records.samples) {
      addSample(dictionary, sample);
      if (bytes_.size() >= kSinkBytes) {
        zipped_.write(bytes_, false);
        bytes_.clear();
      }
    }
  }

  void finish() override { zipped_.write(bytes_, true); }

 private:
  using Identity = std::tuple<std::string, std::string, std::uint32_t>;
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

  // CPU time alone and memory have the types of Go's profiles, which scrapers file them under.
  void addTypes(const Excerpt& excerpt) {
    auto type = isTime_ || !excerpt.unit.measure.empty() ? excerpt.measure() : whole_.unit;
    const auto unit = excerpt.unit.isTime() || whole_.unit == "bytes" ? whole_.unit : "count";
    if (isTime_) {
      addType(ProfileField::kSampleType, "samples", "count");
    }
    if (isWall_) {
      addType(ProfileField::kSampleType, "cpu", unit);
    }
    if (memory_ != nullptr) {
      addType(ProfileField::kSampleType, fmt::format("{}_objects", memory_->pprofStem), "count");
      type = fmt::format("{}_space", memory_->pprofStem);
    }
    addType(ProfileField::kSampleType, type, unit);
    addType(ProfileField::kPeriodType, memory_ != nullptr ? "space" : type, unit);
    out_.add_int64(ProfileField::kPeriod,
                   isTime_ ? excerpt.interval().count() / whole_.divisor : 1);
    out_.add_int64(ProfileField::kDefaultSampleType, intern(type));
    out_.add_int64(ProfileField::kTimeNanos, excerpt.start.time_since_epoch().count());
    out_.add_int64(ProfileField::kDurationNanos, excerpt.length.count());
  }

  // Functions have no system name: pprof would take it for C++, and cut what is in brackets.
  // Returns their ids in the file, by FunctionId.
  std::vector<std::uint32_t> addFunctions(const Dictionary& dictionary) {
    const FunctionList functions(dictionary);
    std::vector<std::uint32_t> ids;
    for (const auto& entry : functions.entries()) {
      const auto [at, isNew] =
          functions_.try_emplace(Identity(identityOf(*entry.function)), functions_.size() + 1);
      ids.push_back(at->second);
      if (isNew) {
        const auto name = intern(entry.name);
        const auto file = intern(entry.file);
        pbf_builder<FunctionField> out(out_, ProfileField::kFunction);
        out.add_uint64(FunctionField::kId, at->second);
        out.add_int64(FunctionField::kName, name);
        out.add_int64(FunctionField::kFile, file);
        out.add_int64(FunctionField::kStartLine, entry.function->firstLine);
      }
    }
    auto functionOf = functions.numbers();
    for (auto& number : std::span(functionOf).subspan(1)) {
      number = ids[number];
    }
    return functionOf;
  }

  // This tells readers that there is no binary to look for.
  void addMapping() {
    pbf_builder<MappingField> out(out_, ProfileField::kMapping);
    out.add_uint64(MappingField::kId, kOnlyMapping);
    out.add_bool(MappingField::kHasFunctions, true);
    out.add_bool(MappingField::kHasFileNames, true);
    out.add_bool(MappingField::kHasLineNumbers, true);
  }

  void addLocations(const Stacks& stacks, const std::vector<std::uint32_t>& functionOf) {
    locationOf_.resize(stacks.size());
    for (std::uint32_t i = 1; i < locationOf_.size(); ++i) {
      const auto& frame = stacks[StackId{i}];
      const auto function = functionOf[indexOf(frame.function)];
      const auto [at, isNew] =
          locations_.try_emplace({function, frame.line}, locations_.size() + 1);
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

  const Labels& labelsOf(const Dictionary& dictionary, const Sample& sample) {
    const auto& leaf = dictionary.leaf(sample.stack).name;
    const bool showsState = isWall_ && leaf != kLostFrame && leaf != kOmittedFrame;
    const auto state = showsState ? nameOf(sample.state) : "";
    const auto [at, isNew] = labels_.try_emplace({sample.context, state});
    if (!isNew) {
      return at->second;
    }
    const auto addLabel = [&labels = at->second, this](const std::string& key,
                                                       std::string_view value) {
      if (!value.empty()) {
        const auto keyAt = intern(key);
        labels.emplace_back(keyAt, intern(printable(value)));
      }
    };
    const auto& context = dictionary.contexts[sample.context];
    addLabel(kServiceLabel, context.service);
    addLabel(kRouteLabel, context.route);
    addLabel(kStateLabel, state);
    for (const auto& [key, value] : context.labels) {
      addLabel(labelNames_.of(key), value);
    }
    return at->second;
  }

  void addSample(const Dictionary& dictionary, const Sample& sample) {
    const auto& labels = labelsOf(dictionary, sample);
    pbf_builder<SampleField> out(out_, ProfileField::kSample);
    {
      protozero::packed_field_uint64 locations(out, indexOf(SampleField::kLocations));
      for (auto at = sample.stack; at != StackId{}; at = dictionary.stacks[at].caller) {
        locations.add_element(locationOf_[indexOf(at)]);
      }
    }
    {
      const bool isBlocks =
          memory_ != nullptr && dictionary.contexts[sample.context].measure.name == memory_->blocks;
      auto value = (sample.weight / whole_.divisor).count();
      // A level is a mean, so many stacks have less than one block.
      if (memory_ != nullptr) {
        auto& rest = rests_[isBlocks ? 1 : 0];
        rest += static_cast<std::int64_t>(sample.weight.exact() % whole_.divisor);
        value += rest / whole_.divisor;
        rest %= whole_.divisor;
      }
      protozero::packed_field_int64 values(out, indexOf(SampleField::kValues));
      if (isTime_) {
        values.add_element(static_cast<std::int64_t>(sample.ticks));
      }
      if (isWall_) {
        values.add_element(sample.state == ThreadState::kCpu ? value : 0);
      }
      if (memory_ != nullptr) {
        values.add_element(isBlocks ? value : 0);
      }
      values.add_element(isBlocks ? 0 : value);
    }
    for (const auto& [key, text] : labels) {
      pbf_builder<LabelField> label(out, SampleField::kLabel);
      label.add_int64(LabelField::kKey, key);
      label.add_int64(LabelField::kText, text);
    }
  }

  const bool isTime_;
  const bool isWall_;
  const MemoryMeasure* const memory_;
  const WholeUnit whole_;
  std::array<std::int64_t, 2> rests_{};  // of the divisions of bytes and of blocks
  GzipWriter zipped_;
  LabelNames labelNames_;
  bool hasMapping_ = false;
  std::string bytes_;
  pbf_builder<ProfileField> out_{bytes_};
  HashMap<std::string, std::int64_t> strings_;
  HashMap<Identity, std::uint32_t> functions_;
  HashMap<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> locations_;
  // These two are of one piece.
  HashMap<std::pair<ContextId, std::string_view>, Labels> labels_;
  std::vector<std::uint32_t> locationOf_;  // by stack
};

}  // namespace
}  // namespace hotframe::pprof

namespace hotframe {

std::unique_ptr<PieceWriter> pprofWriter(const Excerpt& whole, ByteSink sink) {
  return std::make_unique<pprof::Writer>(whole, std::move(sink));
}

}  // namespace hotframe
