#include "daemon/query/exports/export.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/formats/pyroscope.h"
#include "daemon/formats/writers.h"
#include "daemon/query/catalog.h"
#include "daemon/query/code/lines.h"
#include "daemon/query/exports/excerpts.h"
#include "daemon/query/exports/merge_size.h"
#include "daemon/query/exports/pieces.h"
#include "daemon/query/selection.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

struct ExportFormat {
  std::string_view name;
  // It has one of these two.
  std::string (*whole)(const Excerpt& excerpt);
  std::unique_ptr<PieceWriter> (*inPieces)(const Excerpt& whole, ByteSink sink);
  std::string_view contentType;
  const char* fileName;
  ExportDetail detail;
  std::size_t mergedFrames = 6'000'000;
};

// No client can give this parameter.
constexpr const char* kIsScrape = "scrape";

constexpr std::string_view kBinaryExport = "application/octet-stream";
constexpr std::string_view kTextExport = "text/plain; charset=utf-8";

// speedscope spells out each sample's stack, so its timeline has less room. An SVG file draws
// few frames, so merging many is not worth the wait.
constexpr auto kExportFormats = std::to_array<ExportFormat>({
    {"folded", nullptr, foldedWriter, kTextExport, "profile.folded"},
    {"pprof", nullptr, pprofWriter, kBinaryExport, "profile.pb.gz", {.contexts = true}},
    {"speedscope",
     toSpeedscope,
     nullptr,
     "application/json",
     "profile.speedscope.json",
     {false, 100'000}},
    {"firefox", toFirefox, nullptr, "application/json", "profile.firefox.json", {true, 500'000}},
    {"callgrind", toCallgrind, nullptr, kTextExport, "callgrind.out.hotframe"},
    {"otlp", toOtlp, nullptr, kBinaryExport, "profile.otlp.pb", {.contexts = true}},
    {"svg", toSvg, nullptr, "image/svg+xml", "profile.svg", {}, 1'000'000},
});

const ExportFormat& exportFormatOf(const Parameters& parameters) {
  std::vector<std::string_view> names;
  names.reserve(kExportFormats.size());
  for (const auto& format : kExportFormats) {
    names.push_back(format.name);
  }
  // It is made of the page's answers, by daemon/web/file.
  names.emplace_back("html");
  const auto chosen = parameters.choice("format", names);
  if (chosen == kExportFormats.size()) {
    throw UsageError("html comes only as a file: leave out --json, or use /api/v1/download");
  }
  if (!chosen) {
    throw UsageError(fmt::format("--format is required: choose from {}", fmt::join(names, ", ")));
  }
  return kExportFormats.at(*chosen);
}

Selector exportedSelector(const Source& source, const Parameters& parameters) {
  return parameters.has("function") || parameters.has("file") ? selectorOfLines(source, parameters)
                                                              : parseSelector(parameters);
}

// None if there is too much to merge.
std::optional<GatheredExcerpt> mergedExcerpt(const Source& source, const Parameters& parameters,
                                             const Selector& selector, const ExportFormat& format) {
  if (const auto request = parameters.get("request")) {
    if (selector.service || selector.choosesWithinServices()) {
      throw UsageError("--request names one request: leave out --service, --route and --label");
    }
    if (selector.measureName() != kTimeMeasure) {
      throw UsageError("--request: a request's timeline has only time, so leave out --measure");
    }
    return excerptOfRequest(source, *request, selector);
  }
  try {
    if (isTooMuchToMerge(source, selector, format.mergedFrames)) {
      return std::nullopt;
    }
    return excerptOfRange(source, selector, format.detail);
  } catch (const QueryLimitError&) {
    return std::nullopt;
  }
}

Download emptyDownload(const ExportFormat& format, const GatheredExcerpt& found) {
  return {{found.partial, found.note}, "", std::string(format.contentType), format.fileName};
}

// A pprof file of memory has the blocks beside the bytes. Returns whether some could not be read.
bool addBlocks(const Source& source, Selector selector, const ExportFormat& format,
               PieceWriter& writer) {
  const auto* memory = memoryMeasure(source.unit(selector).measure);
  if (memory == nullptr || format.inPieces != pprofWriter) {
    return false;
  }
  selector.measure = memory->blocks;
  return forEachPiece(source, selector, true, [&](const Profile& piece) { writer.add(piece); });
}

Download wholeDownload(const Source& source, const Selector& selector, const ExportFormat& format,
                       const GatheredExcerpt& found) {
  auto file = emptyDownload(format, found);
  if (format.whole != nullptr) {
    file.bytes = format.whole(found.excerpt);
    return file;
  }
  const auto writer = format.inPieces(found.excerpt, [&](std::string_view more) {
    limitExport(file.bytes.size() + more.size());
    file.bytes += more;
  });
  writer->add(found.excerpt.profile);
  file.partial |= addBlocks(source, selector, format, *writer);
  writer->finish();
  return file;
}

}  // namespace

std::vector<std::string_view> exportParameters() {
  return selectorAnd({"measure", "format", "request", "own", "function", "file"});
}

bool isBinaryExport(const Parameters& parameters) {
  return exportFormatOf(parameters).contentType == kBinaryExport;
}

Download download(const Source& source, const Parameters& parameters) {
  const auto& format = exportFormatOf(parameters);
  const auto selector = exportedSelector(source, parameters);
  if (const auto merged = mergedExcerpt(source, parameters, selector, format)) {
    try {
      return wholeDownload(source, selector, format, *merged);
    } catch (const QueryLimitError&) {
      if (parameters.has("request")) {
        throw;
      }
    }
  }
  return wholeDownload(source, selector, format,
                       excerptOfCutTree(source, selector, {.wholeUpTo = 50'000}));
}

Download streamedDownload(const Source& source, const Parameters& parameters) {
  const auto& format = exportFormatOf(parameters);
  if (format.inPieces == nullptr) {
    return download(source, parameters);
  }
  const auto selector = exportedSelector(source, parameters);
  auto merged = mergedExcerpt(source, parameters, selector, format);
  if (parameters.has(kIsScrape)) {
    auto found =
        merged ? std::move(*merged) : excerptOfCutTree(source, selector, {.wholeUpTo = 50'000});
    if (pyroscope::shrinkToFit(found.excerpt)) {
      found.note = joinNotes(found.note, "small calls are added up, to fit a scraper's limits");
    }
    return wholeDownload(source, selector, format, found);
  }
  const bool isMerged = merged.has_value();
  const auto found = std::make_shared<const GatheredExcerpt>(
      merged ? std::move(*merged) : excerptOfTotals(source, selector, format.detail.contexts));
  auto file = emptyDownload(format, *found);
  file.write = [&source, &format, selector, found, isMerged](const ByteSink& sink) {
    const auto writer = format.inPieces(found->excerpt, sink);
    bool partial = found->partial;
    if (isMerged) {
      writer->add(found->excerpt.profile);
    } else {
      partial |= writePieces(source, selector, format.detail.contexts, found->excerpt, *writer);
    }
    partial |= addBlocks(source, selector, format, *writer);
    writer->finish();
    return partial;
  };
  return file;
}

ExportAnswer exportProfile(const Source& source, const Parameters& parameters) {
  if (isBinaryExport(parameters)) {
    throw UsageError(std::string(exportFormatOf(parameters).name) +
                     " is binary, so JSON cannot carry it: use -o FILE, or /api/v1/download");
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
  parameters.add(kIsScrape, "1");
  parameters.add("since", std::to_string(since.count()));
  parameters.add("until", std::to_string((since + wait).count()));
  if (!parameters.has("time") && !parameters.has("measure")) {
    parameters.add("time", "cpu");
  }
  return {wait, std::move(parameters)};
}

}  // namespace hotframe
