#include "daemon/store/recording.h"

#include <fmt/core.h>

#include <fstream>

#include "daemon/store/codec/segment.h"
#include "daemon/store/scan/request_scan.h"
#include "daemon/store/scan/scan.h"
#include "daemon/text/escape.h"
#include "proto/framing.h"

namespace hotframe {
namespace {

constexpr std::string_view kMagic = "HOTFRAME";
constexpr std::uint32_t kRecordingVersion = 1;

std::string encodeNumber(std::size_t number) {
  const auto bytes = wire::encodeHeader(static_cast<std::uint32_t>(number));
  return {bytes.begin(), bytes.end()};
}

// Grows as it reads, so that a damaged length cannot drive an allocation.
std::optional<std::string> readBytes(std::istream& file, std::size_t size) {
  constexpr std::size_t kPiece = std::size_t{1} << 20;
  std::string bytes;
  while (bytes.size() < size && file) {
    const auto have = bytes.size();
    bytes.resize(std::min(size, have + kPiece));
    file.read(bytes.data() + have, std::ssize(bytes) - have);
  }
  return file ? std::optional(std::move(bytes)) : std::nullopt;
}

std::optional<std::uint32_t> readNumber(std::istream& file) {
  wire::Header bytes{};
  file.read(bytes.data(), bytes.size());
  return file ? std::optional(wire::decodeHeader(bytes)) : std::nullopt;
}

}  // namespace

Recording::Recording(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const auto magic = readBytes(file, kMagic.size());
  if (!file.is_open() || file.bad()) {
    throwErrno("cannot read " + quote(path));
  }
  const auto version = readNumber(file);
  if (magic != kMagic || !version) {
    throw std::runtime_error(
        fmt::format("{} is not a recording: make one with \"hotframe record\"", quote(path)));
  }
  refuseNewer(quote(path), *version, kRecordingVersion);

  for (auto size = readNumber(file); size != 0; size = readNumber(file)) {
    auto segment = size && *size <= kMaxSegmentBytes ? readBytes(file, *size) : std::nullopt;
    if (!segment) {
      damaged_ = true;
      break;
    }
    segments_.push_back(std::move(*segment));
  }
  damaged_ = damaged_ || file.peek() != std::istream::traits_type::eof();
}

Selection Recording::run(auto& scan) const {
  for (const auto& segment : segments_) {
    try {
      scan.add(decodeSegment(segment).profile);
    } catch (const DamagedError&) {
      scan.markPartial();
    }
  }
  auto selection = scan.finish();
  selection.partial |= damaged_;
  return selection;
}

Selection Recording::aggregate(const Selector& selector, Grouping grouping) const {
  Scan scan(selector, grouping);
  return run(scan);
}

Selection Recording::findRequests(const RequestSearch& search) const {
  RequestScan scan(search);
  return run(scan);
}

Period Recording::period() const {
  Period whole;
  for (const auto& segment : segments_) {
    try {
      const auto period = decodeSegment(segment).profile.period();
      whole = {std::min(whole.first, period.first), std::max(whole.last, period.last)};
    } catch (const DamagedError&) {
      continue;  // An answer that needs the segment says that it is partial.
    }
  }
  return whole;
}

std::string encodeRecording(const Profile& profile) {
  const auto segment = encodeSegment(newStoreId(), 1, profile);
  return std::string(kMagic) + encodeNumber(kRecordingVersion) + encodeNumber(segment.size()) +
         segment + encodeNumber(0);
}

RecordingWriter::RecordingWriter(OutputFile& file) : file_(file), id_(newStoreId()) {
  file_.write(std::string(kMagic) + encodeNumber(kRecordingVersion));
}

void RecordingWriter::append(const Profile& profile, const AccountChanges& /*changes*/) {
  if (profile.records.empty()) {
    return;
  }
  const auto segment = encodeSegment(id_, sequence_ + 1, profile);
  file_.write(encodeNumber(segment.size()) + segment);
  ++sequence_;
  addTo(sampled_, profile.sampledTime());
  addTo(lost_, profile.lostTime());
  addTo(ticks_, profile.ticksOfTime());
}

void RecordingWriter::finish() { file_.write(encodeNumber(0)); }

}  // namespace hotframe
