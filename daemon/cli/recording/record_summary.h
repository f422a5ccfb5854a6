// What "hotframe record" says at the end, on standard error.
#pragma once

#include "daemon/cli/recording/php_watch.h"
#include "daemon/ingest/reports.h"
#include "daemon/native/native_status.h"
#include "daemon/store/recording.h"

namespace hotframe {

// `native` is none unless perf_event was sampling.
std::string explainEmptyRecording(const IngestStatus& status,
                                  const std::optional<NativeStatus>& native, const PhpWatch& watch,
                                  Duration interval, bool commandFailed);

void warnOfCutProcesses(const IngestStatus& status);
void summariseRecording(const RecordingWriter& recording, const IngestStatus& status,
                        const std::optional<NativeStatus>& native, const std::string& path);

}  // namespace hotframe
