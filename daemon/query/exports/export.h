// A selection in another tool's format.
#pragma once

#include "daemon/formats/byte_sink.h"
#include "daemon/query/exports/answer.h"
#include "daemon/store/source.h"
#include "daemon/text/parameters.h"

namespace hotframe {

// An export as a file. Binary formats cannot travel in JSON text.
struct Download : Answer {
  std::string bytes;
  std::string contentType;
  std::string fileName;  // never made from a name or label, so it is safe in a header
  // If it is set, it makes the bytes, and returns whether the file has turned out to be partial.
  // The source has to be there until then.
  std::function<bool(const ByteSink&)> write;
};

// The names of the parameters that both kinds of export take.
std::vector<std::string_view> exportParameters();

// Throws UsageError if the parameters name no format, or an unknown one.
bool isBinaryExport(const Parameters& parameters);

// The whole file in memory. If there are too many stacks for that, its smallest calls are cut off.
Download download(const Source& source, const Parameters& parameters);

// The same, but a format that can be written in pieces has `write`, every stack and no limit.
Download streamedDownload(const Source& source, const Parameters& parameters);

// The whole file as JSON carries it. Throws UsageError for a binary format.
ExportAnswer exportProfile(const Source& source, const Parameters& parameters);

// A request for /debug/pprof/profile: after `wait`, `download` answers `question`.
struct Scrape {
  std::chrono::seconds wait{};
  Parameters question;
};

// The range ends `lag` before the answer, so that its samples have arrived, and scrapes that follow
// each other still leave no gap. Throws UsageError.
Scrape planScrape(Parameters parameters, Second now,
                  std::chrono::seconds lag = std::chrono::seconds(2));

}  // namespace hotframe
