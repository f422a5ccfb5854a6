// Other tools' profiles: pprof, OTLP and folded stacks.
#include "daemon/formats/gzip.h"
#include "daemon/formats/readers.h"
#include "daemon/query/exports/export.h"
#include "daemon/store/profile_source.h"
#include "daemon/text/escape.h"
#include "tests/fuzz/memory_file.h"
#include "tests/fuzz/uses.h"

namespace hotframe::fuzz {
namespace {

std::string unzipped(std::string_view bytes) {
  return readUnzipped(MemoryFile(bytes).copy(), std::size_t{1} << 20);
}

std::string exported(unsigned seed, const char* format) {
  return download(ProfileSource(seedProfile(seed)), {{"format", format}}).bytes;
}

bool import(std::string_view input, const ReadOptions& options) {
  ForeignProfile read;
  try {
    read = readForeign(input.starts_with("\x1f\x8b") ? unzipped(input) : input, options);
  } catch (const std::runtime_error& error) {
    insist(printable(error.what()) == error.what(), "a message is safe to show");
    return false;
  }
  ask(ProfileSource(std::move(read.profile), read.unit, read.partial), input);
  return true;
}

bool runPprof(std::string_view input) {
  return (input.size() % 4 == 0 && import(input, {.measure = "samples"})) || import(input, {});
}

bool runFolded(std::string_view input) {
  static const std::array<ReadOptions, 4> kOptions{
      {{}, {.unit = "ms"}, {.unit = "KiB"}, {.measure = "before", .unit = "ns"}}};
  return import(input, kOptions.at(input.size() % kOptions.size())) || import(input, {});
}

Seeds pprofSeeds() {
  return {exported(1, "pprof"), unzipped(exported(2, "pprof")), unzipped(exported(3, "pprof"))};
}

Seeds otlpSeeds() { return {exported(1, "otlp"), exported(2, "otlp"), exported(3, "otlp")}; }

Seeds foldedSeeds() {
  return {exported(1, "folded"), exported(2, "folded"), "f1;f2 10 20\nf1;A::b_[j] 0 5\n",
          "\xef\xbb\xbf# note\r\nf1;read_[k]\t1.5e3\r\n[lost] .5\r\n\r\nno count\r\n"};
}

}  // namespace

Target pprofTarget() { return {"pprof", runPprof, pprofSeeds, true}; }
Target otlpTarget() { return {"otlp", runPprof, otlpSeeds, true}; }
Target foldedTarget() { return {"folded", runFolded, foldedSeeds, false}; }

}  // namespace hotframe::fuzz
