// OpenTelemetry's profiles: one resource for each service, with one profile. All share the tables,
// whose first entries are empty.

#include <boost/algorithm/hex.hpp>

#include <algorithm>
#include <map>
#include <protozero/pbf_builder.hpp>

#include "daemon/formats/otlp_fields.h"
#include "daemon/formats/pprof_fields.h"
#include "daemon/formats/writers.h"
#include "daemon/profile/hash_tables.h"
#include "daemon/text/escape.h"

namespace hotframe::otlp {
namespace {

using protozero::pbf_builder;

template <typename Field>
std::string message(auto fill) {
  std::string bytes;
  pbf_builder<Field> out(bytes);
  fill(out);
  return bytes;
}

std::string pairOf(const std::string& first, const std::string& second) {
  return message<Pair>([&](auto& out) {
    out.add_bytes(Pair::kFirst, first);
    out.add_bytes(Pair::kSecond, second);
  });
}

std::string pairOf(std::int32_t first, std::int64_t second) {
  return message<Pair>([&](auto& out) {
    out.add_int32(Pair::kFirst, first);
    out.add_int64(Pair::kSecond, second);
  });
}

std::string textValue(std::string_view text) {
  return message<OfValue>([&](auto& out) { out.add_string(OfValue::kText, printable(text)); });
}

bool isHex(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

struct SharedTables {
  std::string bytes;
  std::array<HashMap<std::string, std::int32_t>, 8> entries;  // by table
};

class Writer {
 public:
  Writer(const Excerpt& excerpt, SharedTables& tables)
      : excerpt_(excerpt), names_(excerpt.profile.dictionary), functions_(names_), tables_(tables) {
    for (const auto table : {Tables::kMapping, Tables::kLocation, Tables::kFunction,
                             Tables::kString, Tables::kAttribute, Tables::kStack}) {
      entry(table, "");
    }
    entry(Tables::kLink, pairOf(std::string(16, 0), std::string(8, 0)));
  }

  void write(pbf_builder<Data>& out) {
    // By service, and by the bytes of all that a sample has but its value.
    std::map<std::string_view, std::map<std::string, Amount>> services;
    std::size_t bytes = 0;
    for (const auto& sample : excerpt_.profile.records.samples) {
      auto key = keyOf(sample);
      limitExport((bytes += key.size()) + tables_.bytes.size());
      addTo(services[names_.contexts[sample.context].service][std::move(key)], sample.weight);
    }
    for (const auto& [service, samples] : services) {
      out.add_message(Data::kResourceProfiles,
                      pairOf(resourceOf(service),
                             pairOf(pairOf("hotframe", HOTFRAME_VERSION), profileOf(samples))));
    }
  }

 private:
  std::int32_t entry(Tables table, const std::string& bytes) {
    auto& known = tables_.entries.at(indexOf(table));
    const auto [at, isNew] = known.try_emplace(bytes, static_cast<std::int32_t>(known.size()));
    if (isNew) {
      pbf_builder<Tables>(tables_.bytes).add_bytes(table, bytes);
    }
    return at->second;
  }
  std::int32_t text(std::string_view bytes) { return entry(Tables::kString, printable(bytes)); }

  std::int32_t locationOf(const Frame& frame) {
    auto& known = locations_[{frame.function, frame.line}];
    if (known == 0) {
      const auto& function = functions_.entries()[functions_.numberOf(frame.function)];
      const auto named = message<OfFunction>([&](auto& out) {
        out.add_int32(OfFunction::kName, entry(Tables::kString, function.name));
        out.add_int32(OfFunction::kFile, entry(Tables::kString, function.file));
        out.add_int64(OfFunction::kStartLine, function.function->firstLine);
      });
      const auto line = pairOf(entry(Tables::kFunction, named), frame.line);
      known =
          entry(Tables::kLocation,
                message<OfLocation>([&](auto& out) { out.add_message(OfLocation::kLine, line); }));
    }
    return known;
  }

  std::string keyOf(const Sample& sample) {
    std::vector<std::int32_t> path;
    for (auto at = sample.stack; at != StackId{}; at = names_.stacks[at].caller) {
      path.push_back(locationOf(names_.stacks[at]));
    }
    const auto stack = message<Pair>(
        [&](auto& out) { out.add_packed_int32(Pair::kFirst, path.begin(), path.end()); });
    const auto& leaf = names_.leaf(sample.stack).name;
    const bool showsState = excerpt_.unit.isSampledTime() && !excerpt_.state &&
                            leaf != kLostFrame && leaf != kOmittedFrame;
    const auto state = showsState ? nameOf(sample.state) : "";
    const auto [about, isNew] = abouts_.try_emplace({sample.context, state});
    if (isNew) {
      about->second = attributesAndLink(names_.contexts[sample.context], state);
    }
    return message<OfSample>(
               [&](auto& out) { out.add_int32(OfSample::kStack, entry(Tables::kStack, stack)); }) +
           about->second;
  }

  std::string attributesAndLink(const Context& context, std::string_view state) {
    const auto trace = context.label(kTraceLabel);
    const auto span = context.label(kSpanLabel);
    const bool isLinked = isHex(trace, 32) && (span.empty() || isHex(span, 16));
    std::map<std::string, std::string_view> values{{pprof::kRouteLabel, context.route},
                                                   {pprof::kStateLabel, state}};
    for (const auto& [key, value] : context.labels) {
      if (!isLinked || (key != kTraceLabel && key != kSpanLabel)) {
        auto name = printable(key);
        while (name == kServiceKey || !values.try_emplace(name, value).second) {
          name.insert(0, "label_");
        }
      }
    }
    std::vector<std::int32_t> attributes;
    for (const auto& each : values) {
      if (!each.second.empty()) {
        attributes.push_back(entry(Tables::kAttribute, message<Pair>([&](auto& out) {
                                     out.add_int32(Pair::kFirst,
                                                   entry(Tables::kString, each.first));
                                     out.add_message(Pair::kSecond, textValue(each.second));
                                   })));
      }
    }
    return message<OfSample>([&](auto& out) {
      out.add_packed_int32(OfSample::kAttributes, attributes.begin(), attributes.end());
      if (isLinked) {
        const auto link =
            pairOf(boost::algorithm::unhex(std::string(trace)),
                   span.empty() ? std::string(8, 0) : boost::algorithm::unhex(std::string(span)));
        out.add_int32(OfSample::kLink, entry(Tables::kLink, link));
      }
    });
  }

  static std::string resourceOf(std::string_view service) {
    return message<Pair>([&](auto& out) {
      if (!service.empty()) {
        out.add_message(Pair::kFirst, pairOf(kServiceKey, textValue(service)));
      }
    });
  }

  // The types and units are named as in a pprof file, which is what receivers go by.
  std::string profileOf(const std::map<std::string, Amount>& samples) {
    const auto& unit = excerpt_.unit;
    const auto name = unit.isTime() || !unit.measure.empty() ? excerpt_.measure() : whole_.unit;
    const auto type = text(name);
    const auto both =
        pairOf(type, text(unit.isTime() || whole_.unit == "bytes" ? whole_.unit : "count"));
    return message<OfProfile>([&](auto& out) {
      out.add_message(OfProfile::kSampleType, both);
      for (const auto& [key, weight] : samples) {
        const std::array value{(weight / whole_.divisor).count()};
        out.add_message(OfProfile::kSample, key + message<OfSample>([&](auto& more) {
                                              more.add_packed_int64(OfSample::kValues,
                                                                    value.begin(), value.end());
                                            }));
      }
      out.add_fixed64(OfProfile::kTime, excerpt_.start.time_since_epoch().count());
      out.add_uint64(OfProfile::kDuration, excerpt_.length.count());
      out.add_message(OfProfile::kPeriodType, both);
      out.add_int64(OfProfile::kPeriod, period_);
    });
  }

  const Excerpt& excerpt_;
  const Dictionary& names_;
  const FunctionList functions_;
  const WholeUnit whole_ = wholeUnitOf(excerpt_);
  const std::int64_t period_ =
      excerpt_.unit.isSampledTime() ? excerpt_.interval().count() / whole_.divisor : 1;
  SharedTables& tables_;
  HashMap<std::pair<FunctionId, std::uint32_t>, std::int32_t> locations_;
  HashMap<std::pair<ContextId, std::string_view>, std::string> abouts_;
};

}  // namespace
}  // namespace hotframe::otlp

namespace hotframe {

std::string allToOtlp(const std::vector<const Excerpt*>& excerpts) {
  return otlp::message<otlp::Data>([&](auto& out) {
    otlp::SharedTables tables;
    for (const auto* excerpt : excerpts) {
      otlp::Writer(*excerpt, tables).write(out);
    }
    out.add_message(otlp::Data::kDictionary, tables.bytes);
  });
}

std::string toOtlp(const Excerpt& excerpt) { return allToOtlp({&excerpt}); }

}  // namespace hotframe
