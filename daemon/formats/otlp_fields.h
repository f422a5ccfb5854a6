// The field numbers of OpenTelemetry's profiles that we read or write, as of its protocol's release
// 1.10. A file and the body of a request have the same bytes.
#pragma once

#include <cstdint>

namespace hotframe::otlp {

enum class Data : std::uint32_t { kResourceProfiles = 1, kDictionary = 2 };
enum class Tables : std::uint32_t {
  kMapping = 1,
  kLocation = 2,
  kFunction = 3,
  kLink = 4,
  kString = 5,
  kAttribute = 6,
  kStack = 7,
};
enum class OfResource : std::uint32_t { kResource = 1, kScopeProfiles = 2 };
enum class OfScope : std::uint32_t { kScope = 1, kProfile = 2 };
enum class OfProfile : std::uint32_t {
  kSampleType = 1,
  kSample = 2,
  kTime = 3,
  kDuration = 4,
  kPeriodType = 5,
  kPeriod = 6,
};
enum class OfSample : std::uint32_t {
  kStack = 1,
  kAttributes = 2,
  kLink = 3,
  kValues = 4,
  kTimes = 5,
};
enum class OfLocation : std::uint32_t { kAddress = 2, kLine = 3 };
enum class OfFunction : std::uint32_t { kName = 1, kSystemName = 2, kFile = 3, kStartLine = 4 };
// A type and its unit, a function and its line, a trace and its span, a key and its value, or a
// name and its version. A resource's attributes and a stack's locations are their first field too.
enum class Pair : std::uint32_t { kFirst = 1, kSecond = 2, kKeyInTable = 3 };
enum class OfValue : std::uint32_t { kText = 1, kTextInTable = 8 };

inline constexpr const char* kServiceKey = "service.name";
// The labels that become a sample's link. Pyroscope reads them from a pprof file too.
inline constexpr const char* kTraceLabel = "trace_id";
inline constexpr const char* kSpanLabel = "span_id";

}  // namespace hotframe::otlp
