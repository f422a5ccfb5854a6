#include "daemon/query/exports/export.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/formats/writers.h"
#include "daemon/query/catalog.h"
#include "daemon/query/exports/excerpts.h"
#include "daemon/query/selection.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

struct ExportFormat {
  std::string_view name;
  std::string (*write)(const Excerpt& excerpt);
  std::string_view contentType;
  const char* fileName;
  ExportDetail detail;
};

constexpr std::string_view kBinaryExport = "application/octet-stream";
constexpr std::string_view kTextExport = "text/plain; charset=utf-8";

// speedscope spells out each sample's stack, so its timeline has less room.
constexpr auto kExportFormats = std::to_array<ExportFormat>({
    {"folded", toFolded, kTextExport, "profile.folded"},
    {"pprof", toPprof, kBinaryExport, "profile.pb.gz", {.contexts = true}},
    {"speedscope", toSpeedscope, "application/json", "profile.speedscope.json", {false, 100'000}},
    {"firefox", toFirefox, "application/json", "profile.firefox.json", {true, 500'000}},
    {"callgrind", toCallgrind, kTextExport, "callgrind.out.hotframe"},
    {"svg", toSvg, "image/svg+xml", "profile.svg"},
});

const ExportFormat& exportFormatOf(const Parameters& parameters) {
  std::vector<std::string_view> names;
  names.reserve(kExportFormats.size());
  for (const auto& format : kExportFormats) {
    names.push_back(format.name);
  }
  const auto chosen = parameters.choice("format", names);
  if (!chosen) {
    throw UsageError(fmt::format("--format is required: choose from {}", fmt::join(names, ", ")));
  }
  return kExportFormats.at(*chosen);
}

}  // namespace

std::vector<std::string_view> exportParameters() {
  return selectorAnd({"measure", "format", "request"});
}

bool isBinaryExport(const Parameters& parameters) {
  return exportFormatOf(parameters).contentType == kBinaryExport;
}

Download download(const Source& source, const Parameters& parameters) {
  const auto selector = parseSelector(parameters);
  const auto& format = exportFormatOf(parameters);
  const auto request = parameters.get("request");
  if (request && (selector.service || selector.choosesWithinServices())) {
    throw UsageError("--request names one request: leave out --service, --route and --label");
  }
  if (request && selector.measureName() != kTimeMeasure) {
    throw UsageError("--request: a request's timeline has only time, so leave out --measure");
  }
  const auto [excerpt, partial, note] = request ? excerptOfRequest(source, *request, selector)
                                                : excerptOfRange(source, selector, format.detail);
  return {{partial, note}, format.write(excerpt), std::string(format.contentType), format.fileName};
}

ExportAnswer exportProfile(const Source& source, const Parameters& parameters) {
  if (isBinaryExport(parameters)) {
    throw UsageError("pprof is binary, so JSON cannot carry it: use -o FILE, or /api/v1/download");
  }
  auto file = download(source, parameters);
  return {{file.partial, file.note}, std::move(file.bytes)};
}

Scrape planScrape(Parameters parameters, Second now, std::chrono::seconds lag) {
  constexpr std::uint64_t kLongest = 300;
  auto known = selectorAnd({"measure", "seconds"});
  std::erase_if(known, [](std::string_view name) { return name == "since" || name == "until"; });
  for (const auto& entry : parameters.entries()) {
    if (std::find(known.begin(), known.end(), entry.first) == known.end()) {
      throw UsageError(fmt::format("a profile has no parameter {}: it takes [{}]",
                                   quote(entry.first), fmt::join(known, ", ")));
    }
  }
  const auto seconds = parameters.parse("seconds", parseCount).value_or(30);
  if (seconds < 1 || seconds > kLongest) {
    throw UsageError(fmt::format(
        "seconds must be from 1 to {}: for longer, ask /api/v1/download for stored samples",
        kLongest));
  }
  parseSelector(parameters);  // A wrong filter is refused before the wait.

  const std::chrono::seconds wait(seconds);
  const auto since = (now - lag).time_since_epoch();
  parameters.remove("seconds");
  parameters.add("format", "pprof");
  parameters.add("since", std::to_string(since.count()));
  parameters.add("until", std::to_string((since + wait).count()));
  if (!parameters.has("time") && !parameters.has("measure")) {
    parameters.add("time", "cpu");
  }
  return {wait, std::move(parameters)};
}

}  // namespace hotframe
