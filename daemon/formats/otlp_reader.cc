// OpenTelemetry's profiles grew out of pprof's. So the profiles of one type are rewritten as a
// pprof file, whose reader knows the rest.
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <protozero/pbf_builder.hpp>
#include <protozero/pbf_reader.hpp>

#include "daemon/formats/otlp_fields.h"
#include "daemon/formats/pprof_fields.h"
#include "daemon/formats/readers.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"
#include "daemon/text/reader.h"

namespace hotframe::otlp {
namespace {

using pprof::ProfileField;
using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;
using Parts = std::vector<std::string_view>;

[[noreturn]] void notWhole(std::string_view why) {
  throw std::runtime_error(fmt::format("it is not a whole OTLP file: {}", why));
}

void append(auto& list, auto entry) {
  if (list.size() >= 10'000'000) {
    throw std::runtime_error("one of its tables has over 10 million entries, which is the limit");
  }
  list.push_back(entry);
}

// The strings or messages of that field.
Parts partsOf(std::string_view bytes, auto field) {
  Parts parts;
  for (pbf_reader in(bytes.data(), bytes.size());
       in.next(indexOf(field), Wire::length_delimited);) {
    const auto view = in.get_view();
    append(parts, std::string_view(view.data(), view.size()));
  }
  return parts;
}

std::string_view partOf(std::string_view bytes, auto field) {
  const auto parts = partsOf(bytes, field);
  return parts.empty() ? std::string_view("") : parts.back();
}

// Packed or not.
std::vector<std::uint64_t> numbersOf(std::string_view bytes, auto field, Wire kind = Wire::varint) {
  std::vector<std::uint64_t> numbers;
  const auto addAll = [&](const auto& packed) {
    for (const std::uint64_t number : packed) {
      append(numbers, number);
    }
  };
  for (pbf_reader in(bytes.data(), bytes.size()); in.next(indexOf(field));) {
    if (in.wire_type() == kind) {
      append(numbers, kind == Wire::varint ? in.get_uint64() : in.get_fixed64());
    } else if (in.wire_type() != Wire::length_delimited) {
      notWhole("a field has the wrong type, as in releases of the protocol before 1.10");
    } else if (kind == Wire::varint) {
      addAll(in.get_packed_uint64());
    } else {
      addAll(in.get_packed_fixed64());
    }
  }
  return numbers;
}

std::uint64_t numberOf(std::string_view bytes, auto field, Wire kind = Wire::varint) {
  const auto numbers = numbersOf(bytes, field, kind);
  return numbers.empty() ? 0 : numbers.back();
}

class Rewriter {
 public:
  explicit Rewriter(std::string_view bytes) {
    const auto dictionary = partOf(bytes, Data::kDictionary);
    for (const auto table : {Tables::kLocation, Tables::kFunction, Tables::kString,
                             Tables::kAttribute, Tables::kStack}) {
      tables_.at(indexOf(table)) = partsOf(dictionary, table);
    }
    if (!entry(Tables::kString, 0).empty()) {
      notWhole("its first string is not empty");
    }
    for (const auto text : tables_[indexOf(Tables::kString)]) {
      addString(text);
    }
    for (const auto resource : partsOf(bytes, Data::kResourceProfiles)) {
      for (const auto scope : partsOf(resource, OfResource::kScopeProfiles)) {
        for (const auto profile : partsOf(scope, OfScope::kProfile)) {
          append(profiles_, Found{resource, profile});
        }
      }
    }
  }

  std::string rewrite(const std::optional<std::string>& measure) {
    const auto type = chooseType(measure);
    const auto unit = addString(type.second);
    addPair(out_, ProfileField::kSampleType, addString(type.first), unit);
    addCode();
    std::uint64_t start = UINT64_MAX;
    const char* lastResource = nullptr;
    std::vector<Label> shared;
    for (const auto& [resource, profile] : profiles_) {
      if (typeOf(profile) != type) {
        continue;
      }
      if (std::exchange(lastResource, resource.data()) != resource.data()) {
        shared = labelsOfResource(resource);
      }
      start = std::min(start, numberOf(profile, OfProfile::kTime, Wire::fixed64));
      for (const auto sample : partsOf(profile, OfProfile::kSample)) {
        addSample(sample, shared);
      }
    }
    out_.add_uint64(ProfileField::kTimeNanos, start);
    return std::move(bytes_);
  }

  // The first few, each once.
  std::vector<std::string> typeNames() const {
    constexpr std::size_t kListed = 20;
    std::vector<std::string> names;
    for (auto found = profiles_.begin(); found != profiles_.end() && names.size() < kListed;
         ++found) {
      if (const auto name = typeOf(found->profile).first; std::ranges::count(names, name) == 0) {
        names.emplace_back(name);
      }
    }
    return names;
  }

 private:
  struct Found {
    std::string_view resource;
    std::string_view profile;
  };
  using Type = std::pair<std::string_view, std::string_view>;  // with its unit
  using Label = std::pair<std::uint64_t, std::uint64_t>;

  std::string_view entry(Tables table, std::uint64_t index) const {
    const auto& entries = tables_.at(indexOf(table));
    if (index >= entries.size()) {
      notWhole(fmt::format("it lacks the entry {} of a table", index));
    }
    return entries[index];
  }

  std::uint64_t addString(std::string_view text) {
    out_.add_string(ProfileField::kString, text.data(), text.size());
    return strings_++;
  }

  // pprof's types, lines and labels have the same two numbers as their first fields.
  static void addPair(protozero::pbf_writer& to, auto field, std::uint64_t first,
                      std::uint64_t second) {
    protozero::pbf_builder<Pair> out(to, field);
    out.add_uint64(Pair::kFirst, first);
    out.add_uint64(Pair::kSecond, second);
  }

  Type typeOf(std::string_view profile) const {
    // They are compared for every profile.
    constexpr std::size_t kMaxNameBytes = 256;
    const auto type = partOf(profile, OfProfile::kSampleType);
    const auto name = entry(Tables::kString, numberOf(type, Pair::kFirst));
    const auto unit = entry(Tables::kString, numberOf(type, Pair::kSecond));
    if (std::max(name.size(), unit.size()) > kMaxNameBytes) {
      throw std::runtime_error(
          fmt::format("the name of a type or unit is over {} bytes", kMaxNameBytes));
    }
    return {name, unit};
  }

  Type chooseType(const std::optional<std::string>& measure) const {
    for (const auto& found : profiles_) {
      const auto type = typeOf(found.profile);
      if (!measure || absl::EqualsIgnoreCase({type.first.data(), type.first.size()}, *measure)) {
        return type;
      }
    }
    if (auto names = typeNames(); !names.empty()) {
      std::ranges::transform(names, names.begin(), quote);
      throw UsageError(fmt::format("{}: it has no {}: choose from {}", optionForReader("measure"),
                                   quote(measure.value_or("")), fmt::join(names, ", ")));
    }
    return {"wall", "nanoseconds"};
  }

  // An entry's index is its id. The first of each table stands for none, as the id 0 does.
  void addCode() {
    const auto& functions = tables_[indexOf(Tables::kFunction)];
    for (std::size_t id = 1; id < functions.size(); ++id) {
      using To = pprof::FunctionField;
      protozero::pbf_builder<To> out(out_, ProfileField::kFunction);
      out.add_uint64(To::kId, id);
      for (const auto& [to, from] : {std::pair(To::kName, OfFunction::kName),
                                     {To::kSystemName, OfFunction::kSystemName},
                                     {To::kFile, OfFunction::kFile},
                                     {To::kStartLine, OfFunction::kStartLine}}) {
        out.add_uint64(to, numberOf(functions[id], from));
      }
    }
    const auto& locations = tables_[indexOf(Tables::kLocation)];
    for (std::size_t id = 0; id < locations.size(); ++id) {
      using To = pprof::LocationField;
      protozero::pbf_builder<To> out(out_, ProfileField::kLocation);
      out.add_uint64(To::kId, id);
      out.add_uint64(To::kAddress, numberOf(locations[id], OfLocation::kAddress));
      for (const auto line : partsOf(locations[id], OfLocation::kLine)) {
        addPair(out, To::kLine, numberOf(line, Pair::kFirst), numberOf(line, Pair::kSecond));
      }
    }
  }

  // Values that are no text come out empty, and so are no labels.
  Label labelOf(std::string_view key, std::string_view value) {
    const auto inTable = numberOf(value, OfValue::kTextInTable);
    const auto name = addString(key == kServiceKey ? pprof::kServiceLabel : key);
    const Label label{name, inTable != 0 ? inTable : addString(partOf(value, OfValue::kText))};
    limitSize();
    return label;
  }

  std::vector<Label> labelsOfResource(std::string_view resource) {
    std::vector<Label> labels;
    for (const auto pair : partsOf(partOf(resource, OfResource::kResource), Pair::kFirst)) {
      const auto inTable = numberOf(pair, Pair::kKeyInTable);
      labels.push_back(
          labelOf(inTable != 0 ? entry(Tables::kString, inTable) : partOf(pair, Pair::kFirst),
                  partOf(pair, Pair::kSecond)));
    }
    return labels;
  }

  void addSample(std::string_view sample, std::vector<Label> labels) {
    attributes_.resize(tables_[indexOf(Tables::kAttribute)].size());
    for (const auto index : numbersOf(sample, OfSample::kAttributes)) {
      const auto pair = entry(Tables::kAttribute, index);
      if (attributes_[index].first == 0) {
        attributes_[index] = labelOf(entry(Tables::kString, numberOf(pair, Pair::kFirst)),
                                     partOf(pair, Pair::kSecond));
      }
      labels.push_back(attributes_[index]);
    }
    // Without values, each of its times counts once.
    const auto values = numbersOf(sample, OfSample::kValues);
    Int128 sum = values.empty() ? numbersOf(sample, OfSample::kTimes, Wire::fixed64).size() : 0;
    for (const auto value : values) {
      sum += static_cast<std::int64_t>(value);
    }
    const auto stack = entry(Tables::kStack, numberOf(sample, OfSample::kStack));
    const auto path = numbersOf(stack, Pair::kFirst);
    reread_ += stack.size();
    limitSize();
    protozero::pbf_builder<pprof::SampleField> out(out_, ProfileField::kSample);
    out.add_packed_uint64(pprof::SampleField::kLocations, path.begin(), path.end());
    out.add_int64(pprof::SampleField::kValues, sum < 0 ? -1 : Amount(sum).count());
    for (const auto& [key, text] : labels) {
      addPair(out, pprof::SampleField::kLabel, key, text);
    }
  }

  // Any number of samples can share one stack.
  void limitSize() const {
    if (std::max(bytes_.size(), reread_) > kMaxInputBytes) {
      throw std::runtime_error("its stacks and labels repeat to over 512 MiB, which is the limit");
    }
  }

  std::array<Parts, 8> tables_;
  std::vector<Found> profiles_;
  std::vector<Label> attributes_;
  std::uint64_t strings_ = 0;
  std::size_t reread_ = 0;
  std::string bytes_;
  protozero::pbf_builder<ProfileField> out_{bytes_};
};

}  // namespace
}  // namespace hotframe::otlp

namespace hotframe {

// A pprof file has other fields too, such as its strings.
bool looksLikeOtlp(std::string_view bytes) {
  bool hasDictionary = false;
  try {
    for (protozero::pbf_reader in(bytes.data(), bytes.size()); in.next(); in.skip()) {
      if (in.tag() > 2 || in.wire_type() != protozero::pbf_wire_type::length_delimited) {
        return false;
      }
      hasDictionary = hasDictionary || in.tag() == indexOf(otlp::Data::kDictionary);
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return hasDictionary;
}

ForeignProfile readOtlp(std::string_view bytes, const ReadOptions& options) {
  try {
    otlp::Rewriter rewriter(bytes);
    auto read = readPprof(rewriter.rewrite(options.measure), {.unit = options.unit});
    read.measures = rewriter.typeNames();
    return read;
  } catch (const protozero::exception&) {
    otlp::notWhole("its protobuf is malformed");
  } catch (const NotPprof&) {
    otlp::notWhole("it refers to a string, function or location that it lacks");
  }
}

}  // namespace hotframe
