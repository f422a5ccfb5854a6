// A recording. Wrapped fields are its segments, before compression.
#include "daemon/store/codec/compression.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/recording.h"
#include "tests/fuzz/fields.h"
#include "tests/fuzz/framed.h"
#include "tests/fuzz/memory_file.h"
#include "tests/fuzz/uses.h"
#include "tests/unit/agent/scratch_folder.h"

namespace hotframe::fuzz {
namespace {

bool runRecording(std::string_view input) {
  MemoryFile file;
  for (const Field& field : splitFields(input)) {
    file.append(field.tag == Field::kWrapped ? framed(compress(field.bytes)) : field.bytes);
  }
  try {
    const Recording recording(file.path());
    ask(recording, input);
    return !recording.period().empty();
  } catch (const std::runtime_error&) {
    return false;
  }
}

std::string recordingOf(std::initializer_list<unsigned> seeds) {
  constexpr std::size_t kStartBytes = 12;
  const agent::ScratchFolder folder;
  OutputFile file(folder.path() / "seed");
  RecordingWriter writer(file);
  for (const unsigned seed : seeds) {
    writer.append(seedProfile(seed), {});
  }
  writer.finish();
  file.commit();

  const std::string bytes = contentOf(folder.path() / "seed");
  std::vector<Field> fields{{Field::kRaw, bytes.substr(0, kStartBytes)}};
  for (const std::string& segment : unframed(bytes.substr(kStartBytes))) {
    if (!segment.empty()) {
      // Without its random id, so that it is the same on every run.
      const auto steady = encodeSegment("", fields.size(), decodeSegment(segment).profile);
      fields.push_back({Field::kWrapped, plainBytes(steady)});
    }
  }
  fields.push_back({Field::kRaw, framed("")});
  return joinFields(fields);
}

Seeds recordingSeeds() { return {recordingOf({1}), recordingOf({1, 2})}; }

}  // namespace

Target recordingTarget() { return {"recording", runRecording, recordingSeeds, true}; }

}  // namespace hotframe::fuzz
