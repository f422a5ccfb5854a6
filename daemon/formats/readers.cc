#include "daemon/formats/readers.h"

#include <fmt/core.h>

#include <array>

namespace hotframe {
namespace {

using std::string_view_literals::operator""sv;

// A format that people may take for one that we read. It is told by its first bytes, where "?"
// stands for any but zero.
struct OtherFormat {
  std::string_view start;
  std::string_view name;
  std::string_view advice;
};

constexpr auto kViaIconv = "convert it with \"iconv -f UTF-16 -t UTF-8\""sv;
constexpr auto kViaPprof = "convert it with \"pprof -proto PROGRAM FILE\""sv;
constexpr auto kUnpack = "unpack it first"sv;
constexpr auto kReadable = "give a recording, a pprof file or folded stacks"sv;
constexpr auto kLegacyCpu = "a profile in pprof's legacy binary CPU format"sv;
constexpr auto kLegacyText = "a profile in pprof's legacy text format"sv;

constexpr auto kOtherFormats = std::to_array<OtherFormat>({
    {"\xff\xfe\0\0"sv, "UTF-32 text", "convert it with \"iconv -f UTF-32 -t UTF-8\""},
    {"\xff\xfe", "UTF-16 text", kViaIconv},
    {"\xfe\xff", "UTF-16 text", kViaIconv},
    {"?\0?\0?\0?\0"sv, "UTF-16 text", kViaIconv},
    {"\0?\0?\0?\0?"sv, "UTF-16 text", "convert it with \"iconv -f UTF-16BE -t UTF-8\""},
    // The words 0 and 3, of 64 or 32 bits, in either byte order.
    {"\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"sv, kLegacyCpu, kViaPprof},
    {"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\3"sv, kLegacyCpu, kViaPprof},
    {"\0\0\0\0\3\0\0\0"sv, kLegacyCpu, kViaPprof},
    {"\0\0\0\0\0\0\0\3"sv, kLegacyCpu, kViaPprof},
    {"heap profile: ", kLegacyText, kViaPprof},
    {"goroutine profile: ", kLegacyText, kViaPprof},
    {"--- contention", kLegacyText, kViaPprof},
    {"--- mutex", kLegacyText, kViaPprof},
    {"PERFILE2", "a perf.data file", "fold it with \"perf script report stackcollapse\""},
    {"DTiJ\1\0"sv, "a jitdump", "list it with \"hotframe jit list\""},
    {"FLR\0"sv, "a Java Flight Recorder file", kReadable},
    {"# callgrind format", "a callgrind file", kReadable},
    {"version: 1\ncreator: ", "a callgrind file", kReadable},
    {"{\"", "JSON", kReadable},
    {"{\n", "JSON", kReadable},
    {"{\r\n", "JSON", kReadable},
    {"[{\"", "JSON", kReadable},
    {"<?xml", "SVG or other XML", kReadable},
    {"\x1f\x8b", "gzipped twice", kUnpack},
    {"\x28\xb5\x2f\xfd", "compressed with zstd", kUnpack},
    {"\xfd\x37zXZ", "compressed with xz", kUnpack},
    {"BZh?1AY&SY", "compressed with bzip2", kUnpack},
    {"PK\3\4", "a zip archive", kUnpack},
});

bool startsLike(std::string_view bytes, std::string_view start) {
  return bytes.size() >= start.size() &&
         std::equal(start.begin(), start.end(), bytes.begin(),
                    [](char wanted, char c) { return wanted == '?' ? c != '\0' : c == wanted; });
}

}  // namespace

ForeignProfile readForeign(std::string_view bytes, const ReadOptions& options) {
  for (const auto& [start, name, advice] : kOtherFormats) {
    if (startsLike(bytes, start)) {
      throw std::runtime_error(fmt::format("it is {}, which is not supported: {}", name, advice));
    }
  }
  if (looksLikeOtlp(bytes)) {
    return readOtlp(bytes, options);
  }
  // A pprof file has a zero byte at least as the length of its first string. Folded stacks have
  // one in the name of each anonymous class.
  if (bytes.find('\0') != std::string_view::npos) {
    try {
      return readPprof(bytes, options);
    } catch (const NotPprof&) {
      if (!startsLikeFolded(bytes)) {
        throw;
      }
    }
  }
  return readFolded(bytes, options);
}

}  // namespace hotframe
