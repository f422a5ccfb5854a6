// pprof's protobuf, unzipped. Its tables may come in any order, so each is read in a pass of its
// own, and a sample is never held in any form but ours.
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "daemon/formats/pprof_fields.h"
#include "daemon/formats/profile_builder.h"
#include "daemon/profile/hash_tables.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"
#include "daemon/text/reader.h"

namespace hotframe::pprof {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using Place = ProfileBuilder::Place;

constexpr std::size_t kMaxEntries = 10'000'000;  // of a table or of a list in a sample
constexpr std::size_t kMaxTypes = 100;
// A string is stored once and may be used any number of times.
constexpr std::size_t kMaxStringUse = std::size_t{2} << 30;

[[noreturn]] void damaged(std::string_view why) {
  throw NotPprof(
      fmt::format("it is not a recording, folded stacks or a whole pprof file: {}", why));
}

void limitEntries(std::size_t count) {
  if (count > kMaxEntries) {
    throw std::runtime_error("one of its tables has over 10 million entries, which is the limit");
  }
}

// Calls `visit` with each string or nested message of that field.
void forEach(std::string_view message, auto field, auto visit) {
  pbf_reader in(message.data(), message.size());
  for (std::size_t count = 1; in.next(indexOf(field), pbf_wire_type::length_delimited); ++count) {
    limitEntries(count);
    const auto view = in.get_view();
    visit(std::string_view(view.data(), view.size()));
  }
}

// Of a repeated field, packed or not.
void readList(std::string_view message, auto field, std::vector<std::uint64_t>& list) {
  list.clear();
  for (pbf_reader in(message.data(), message.size()); in.next(indexOf(field));) {
    if (in.wire_type() == pbf_wire_type::varint) {
      list.push_back(in.get_uint64());
    } else if (in.wire_type() == pbf_wire_type::length_delimited) {
      for (const auto number : in.get_packed_uint64()) {
        list.push_back(number);
        limitEntries(list.size());
      }
    } else {
      damaged("a sample has a field of the wrong type");
    }
    limitEntries(list.size());
  }
}

// A message's numbers by field, with zero for those that it lacks.
class Numbers {
 public:
  explicit Numbers(std::string_view message) {
    for (pbf_reader in(message.data(), message.size()); in.next();) {
      if (in.wire_type() == pbf_wire_type::varint && in.tag() < values_.size()) {
        values_[in.tag()] = in.get_uint64();
      } else {
        in.skip();
      }
    }
  }

  std::uint64_t operator[](auto field) const { return values_.at(indexOf(field)); }
  std::uint32_t line(auto field) const {
    return (*this)[field] <= ~0U ? static_cast<std::uint32_t>((*this)[field]) : 0;
  }

 private:
  std::array<std::uint64_t, 16> values_{};
};

template <typename Map>
const auto& byId(const Map& table, std::uint64_t id, const char* what) {
  const auto found = table.find(id);
  if (found == table.end()) {
    damaged(fmt::format("it lacks the {} {}", what, id));
  }
  return found->second;
}

// pprof has no kinds of function, but in a profile of PHP the place of one tells.
FunctionKind kindInPhp(const Function& function) {
  if (function.file.empty()) {
    const bool isJit = function.name.starts_with("TRACE-") || function.name.starts_with("JIT$");
    return isJit ? FunctionKind::kGenerated : FunctionKind::kInternal;
  }
  if (function.name == function.file) {
    return FunctionKind::kScript;
  }
  const bool isSource = function.firstLine > 0 || absl::StrContains(function.file, ".php");
  return isSource ? FunctionKind::kUser : FunctionKind::kNative;
}

class Reader {
 public:
  Reader(std::string_view bytes, const ReadOptions& options) : bytes_(bytes), header_(bytes) {
    forEach(bytes, ProfileField::kString, [&](auto text) { strings_.push_back(text); });
    if (strings_.empty() || !strings_.front().empty()) {
      damaged("it has no table of strings");
    }
    if (options.unit) {
      throw UsageError("--unit: that is for folded stacks, and a pprof file names its own");
    }
    chooseType(options);
  }

  ForeignProfile read() {
    const auto [type, unit] = types_[chosen_];
    ProfileBuilder builder(CountUnit::named(unit == "count" || unit.empty() ? type : unit));
    readLocations(builder);
    const auto nanos = static_cast<std::int64_t>(header_[ProfileField::kTimeNanos]);
    const Sample blank{
        .time = secondOf(Time(Duration(nanos > 0 && nanos < INT64_MAX / 2 ? nanos : 0))),
        .state = type == "delay" ? ThreadState::kBlocked : stateNamed(type)};
    forEach(bytes_, ProfileField::kSample,
            [&](auto message) { readSample(message, blank, builder); });
    auto result = builder.finish();
    result.measure = type;
    std::vector<std::string> others;
    for (std::size_t i = 0; i < types_.size(); ++i) {
      result.measures.emplace_back(types_[i].first);
      if (hasData_[i] && i != chosen_) {
        others.push_back(quote(types_[i].first));
      }
    }
    if (!others.empty()) {
      result.whyEmpty = fmt::format(
          "the file's sample type {} is zero everywhere: choose a measure with data, from {}",
          quote(type), fmt::join(others, ", "));
    }
    return result;
  }

 private:
  std::string_view string(std::uint64_t position) {
    if (position >= strings_.size()) {
      damaged(fmt::format("it lacks the string {}", position));
    }
    stringUse_ += strings_[position].size();
    if (stringUse_ > kMaxStringUse) {
      throw std::runtime_error("its names and labels repeat to over 2 GiB, which is the limit");
    }
    return strings_[position];
  }

  static ThreadState stateNamed(std::string_view name) {
    const auto* found = std::find(kStateNames.begin(), kStateNames.end(), name);
    return static_cast<ThreadState>(found != kStateNames.end() ? found - kStateNames.begin() : 0);
  }

  void chooseType(const ReadOptions& options) {
    forEach(bytes_, ProfileField::kSampleType, [&](auto message) {
      const Numbers in(message);
      types_.emplace_back(string(in[ValueTypeField::kType]), string(in[ValueTypeField::kUnit]));
    });
    if (types_.empty() || types_.size() > kMaxTypes) {
      damaged(fmt::format("it has {} sample types", types_.size()));
    }
    const auto wanted =
        options.measure.value_or(std::string(string(header_[ProfileField::kDefaultSampleType])));
    chosen_ = types_.size() - 1;
    bool found = false;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const auto type = types_[i].first;
      names.push_back(quote(type));
      if (!wanted.empty() && absl::EqualsIgnoreCase(std::string(type), wanted)) {
        chosen_ = i;
        found = true;
      }
      if (type == "samples" || type == "sample") {
        ticks_ = i;
      }
    }
    if (options.measure && !found) {
      throw UsageError(fmt::format("{}: it has no {}: choose from {}", optionForReader("measure"),
                                   quote(wanted), fmt::join(names, ", ")));
    }
  }

  std::pair<std::string_view, std::string_view> nameAndFile(const Numbers& function) {
    const auto name = string(function[FunctionField::kName]);
    return {name.empty() ? string(function[FunctionField::kSystemName]) : name,
            string(function[FunctionField::kFile])};
  }

  HashMap<std::uint64_t, FunctionId> readFunctions(ProfileBuilder& builder) {
    struct FirstLines {
      std::uint32_t last = 0;
      bool differ = false;
    };
    HashMap<std::pair<std::string_view, std::string_view>, FirstLines> firstLines;
    bool isPhp = false;
    forEach(bytes_, ProfileField::kFunction, [&](auto message) {
      const Numbers in(message);
      const auto names = nameAndFile(in);
      isPhp = isPhp || names.second.ends_with(".php");
      if (const auto line = in.line(FunctionField::kStartLine); line != 0) {
        auto& [last, differ] = firstLines[names];
        differ = differ || (last != 0 && last != line);
        last = line;
      }
    });
    HashMap<std::uint64_t, FunctionId> functions;
    forEach(bytes_, ProfileField::kFunction, [&](auto message) {
      const Numbers in(message);
      const auto names = nameAndFile(in);
      const auto lines = firstLines.find(names);
      Function function{.name = std::string(names.first),
                        .file = std::string(names.second),
                        .firstLine = in.line(FunctionField::kStartLine),
                        .hasNamesake = lines != firstLines.end() && lines->second.differ};
      function.kind = isPhp ? kindInPhp(function) : FunctionKind::kUser;
      functions[in[FunctionField::kId]] = builder.function(std::move(function));
    });
    return functions;
  }

  void readLocations(ProfileBuilder& builder) {
    const auto functions = readFunctions(builder);
    HashMap<std::uint64_t, std::uint64_t> mappedFiles;
    forEach(bytes_, ProfileField::kMapping, [&](auto message) {
      const Numbers in(message);
      mappedFiles[in[MappingField::kId]] = in[MappingField::kFile];
    });

    forEach(bytes_, ProfileField::kLocation, [&](auto message) {
      const Numbers in(message);
      const auto first = places_.size();
      forEach(message, LocationField::kLine, [&](auto line) {
        const Numbers inLine(line);
        if (const auto id = inLine[LineField::kFunction]; id != 0) {
          places_.push_back(
              builder.place(byId(functions, id, "function"), inLine.line(LineField::kLine)));
        }
      });
      if (places_.size() == first) {
        const Function unnamed{
            .name = fmt::format("{:#x}", in[LocationField::kAddress]),
            .file = std::string(string(mappedFiles[in[LocationField::kMapping]])),
            .kind = FunctionKind::kNative};
        places_.push_back(builder.place(builder.function(unnamed), 0));
      }
      limitEntries(places_.size());
      std::reverse(places_.begin() + first, places_.end());
      locations_[in[LocationField::kId]] = {first, places_.size() - first};
    });
  }

  void readLabels(std::string_view message, Sample& sample, ProfileBuilder& builder) {
    constexpr std::size_t kMaxSampleLabels = 1000;
    Context context;
    forEach(message, SampleField::kLabel, [&](auto label) {
      const Numbers in(label);
      const auto key = string(in[LabelField::kKey]);
      const auto text = string(in[LabelField::kText]);
      if (key == kStateLabel) {
        sample.state = stateNamed(text);
      } else if (key == kServiceLabel || key == kRouteLabel) {
        (key == kServiceLabel ? context.service : context.route) = text;
      } else if (!text.empty()) {
        context.setLabel(std::string(key), std::string(text));
      }
      if (context.labels.size() > kMaxSampleLabels) {
        throw std::runtime_error("a sample has more than 1,000 labels, which is the limit");
      }
    });
    sample.context = builder.context(context);
  }

  void readSample(std::string_view message, Sample sample, ProfileBuilder& builder) {
    readList(message, SampleField::kValues, list_);
    if (list_.size() != types_.size()) {
      damaged(fmt::format("a sample has {} values for {} types", list_.size(), types_.size()));
    }
    for (std::size_t i = 0; i < list_.size(); ++i) {
      hasData_[i] = hasData_[i] || list_[i] != 0;
    }
    const auto value = static_cast<std::int64_t>(list_[chosen_]);
    if (value < 0) {
      throw std::runtime_error(
          "it has negative values, as a difference of two profiles does: give both of those to "
          "\"hotframe diff\"");
    }
    sample.ticks =
        ticks_ ? std::max<std::int64_t>(0, static_cast<std::int64_t>(list_[*ticks_])) : 0;
    readLabels(message, sample, builder);
    readList(message, SampleField::kLocations, list_);
    for (auto id = list_.rbegin(); value > 0 && id != list_.rend(); ++id) {
      const auto [first, count] = byId(locations_, *id, "location");
      builder.push(std::span(places_).subspan(first, count));
    }
    builder.add(sample, static_cast<long double>(value));
  }

  std::string_view bytes_;
  Numbers header_;
  std::vector<std::string_view> strings_;
  std::size_t stringUse_ = 0;
  std::vector<std::pair<std::string_view, std::string_view>> types_;  // with their units
  std::array<bool, kMaxTypes> hasData_{};                             // by type
  std::size_t chosen_ = 0;
  std::optional<std::size_t> ticks_;  // the type that counts samples
  // A location is a stretch of the places, outermost first.
  HashMap<std::uint64_t, std::pair<std::uint32_t, std::uint32_t>> locations_;
  std::vector<Place> places_;
  std::vector<std::uint64_t> list_;
};

}  // namespace
}  // namespace hotframe::pprof

namespace hotframe {

ForeignProfile readPprof(std::string_view bytes, const ReadOptions& options) {
  try {
    return pprof::Reader(bytes, options).read();
  } catch (const protozero::exception&) {
    pprof::damaged("its protobuf is cut short or malformed");
  }
}

}  // namespace hotframe
