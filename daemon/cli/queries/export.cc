// hotframe export: samples in another tool's format.
#include "daemon/query/exports/export.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/queries/query_commands.h"
#include "daemon/cli/queries/web_site.h"
#include "daemon/cli/waiting_line.h"
#include "daemon/os/output_file.h"
#include "daemon/web/file/page_file.h"

namespace hotframe {
namespace {

Answer exportInput(const Parameters& parameters, const ByteSink& sink) {
  const auto source = openInput(parameters);
  const auto made = streamedDownload(*source, parameters);
  sink(made.bytes);
  return {made.write ? made.write(sink) : made.partial, made.note};
}

Answer exportPage(const Parameters& parameters, const ByteSink& sink) {
  const WebSite site(parameters);
  auto origin = site.origin(parameters.has("source-root"));
  WaitingLine waiting("");
  origin.api = [&waiting, api = std::move(origin.api)](const HttpRequest& request) {
    waiting.update();
    return api(request);
  };
  const auto made = makePageFile(origin, parameters, nullptr);
  waiting.end();
  sink(made.bytes);
  return {made.partial, made.note};
}

int runExport(const Parameters& parameters) {
  const auto path = parameters.get("output").value_or("-");
  const bool isPage = asksForPageFile(parameters) && !parameters.has("json");
  const bool binary = !isPage && isBinaryExport(parameters);
  if (!isPage && parameters.has("source-root")) {
    throw UsageError("--source-root is only for --format html: no other format has source text");
  }
  if (parameters.has("json")) {
    if (path != "-") {
      throw UsageError("--json prints to standard output: leave out -o");
    }
    return show<ExportAnswer>(ask("export", exportProfile, parameters), parameters,
                              [](const ExportAnswer& /*answer*/) {});
  }
  std::optional<OutputFile> file;
  if (path != "-") {
    file.emplace(path);
  } else if (binary && ::isatty(STDOUT_FILENO) != 0) {
    throw UsageError(parameters.get("format").value_or("") +
                     " is binary, and would garble the terminal: add -o FILE");
  }
  const auto sink = [&](std::string_view bytes) { file ? file->write(bytes) : print(bytes); };
  const auto made = isPage                    ? exportPage(parameters, sink)
                    : parameters.has("input") ? exportInput(parameters, sink)
                                              : downloadFromDaemon(parameters, sink);
  if (file) {
    file->commit();
  }
  return show<ExportAnswer>(toJson(ExportAnswer{made}), parameters,
                            [](const ExportAnswer& /*answer*/) {});
}

}  // namespace

Command exportCommand() {
  return {
      "export",
      "Write samples in another tool's format",
      Options{{"--format", "folded|pprof|speedscope|firefox|callgrind|otlp|svg|html", "The format"},
              {"-o,--output", "FILE", "The file to write (default: standard output)"},
              {"--request", "ID", "Export only this request, with its timeline"},
              {"--source-root", "DIR", "For html: include source text from this checkout"}} +
          measuredOptions(),
      {"hotframe export --format svg --since 15m --service shop -o flames.svg",
       "hotframe export --format html --since 14:00 --until 14:30 -o incident.html",
       "hotframe export --format pprof --time cpu -o cpu.pb.gz",
       "hotframe export --format firefox -i profile.hotframe -o profile.json",
       "hotframe export --format speedscope --request 5f2c9a0b71d3e846 -o request.json"},
      runExport};
}

}  // namespace hotframe
