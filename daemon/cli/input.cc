#include "daemon/cli/input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include "daemon/cli/terminal.h"
#include "daemon/formats/foreign_source.h"
#include "daemon/formats/gzip.h"
#include "daemon/store/recording.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

constexpr std::string_view kRecordingStart = "HOTFRAME";

// Never for a pipe, whose bytes can be read only once.
bool isRecordingFile(const FileDescriptor& file) {
  std::string start(kRecordingStart.size(), '\0');
  return ::pread(file.get(), start.data(), start.size(), 0) > 0 && start == kRecordingStart;
}

// For one that came through a pipe or was gzipped.
std::unique_ptr<Source> recordingOf(std::string_view bytes) {
  const FileDescriptor copy(::memfd_create("recording", MFD_CLOEXEC));
  if (::write(copy.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
    throwErrno("cannot hold it in memory");
  }
  return std::make_unique<Recording>(fmt::format("/proc/self/fd/{}", copy.get()));
}

}  // namespace

Options inputOptions() {
  return {
      {"--sample-type", "NAME", "The same as --measure, for another tool's file"},
      {"--unit", "UNIT", "The unit of folded stacks, such as us, ms or bytes (default: samples)"}};
}

std::unique_ptr<Source> openFile(const std::string& path, const Parameters& parameters) {
  FileDescriptor file(path == "-" ? ::dup(STDIN_FILENO)
                                  : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) {
    throwErrno("cannot read " + quote(path));
  }
  if (path != "-" && isRecordingFile(file)) {
    return std::make_unique<Recording>(path);
  }
  try {
    auto bytes = readUnzipped(std::move(file), kMaxInputBytes);
    if (bytes.starts_with(kRecordingStart)) {
      return recordingOf(bytes);
    }
    auto source = std::make_unique<ForeignSource>(
        std::move(bytes),
        ReadOptions{parameters.get(parameters.has("measure") ? "measure" : "sample-type"),
                    parameters.get("unit")});
    for (const auto& warning : source->warnings()) {
      warn(fmt::format("{}: {}", quote(path), warning));
    }
    return source;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("cannot read {} with {}", quote(path), error.what()));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot read {}: {}", quote(path), error.what()));
  }
}

}  // namespace hotframe
