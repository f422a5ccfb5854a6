#include "daemon/fleet/batch.h"

#include <chrono>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "daemon/text/errors.h"
#include "proto/cut_text.h"

namespace hotframe {
namespace {

constexpr protozero::pbf_tag_type kReportField = 1;
constexpr protozero::pbf_tag_type kSegmentField = 2;

void forEachField(auto& report, auto visit) {
  visit(1, report.host);
  visit(2, report.version);
  visit(3, report.sentMs);
  visit(4, report.backlogSegments);
  visit(5, report.backlogBytes);
  visit(6, report.backlogSeconds);
  visit(7, report.lostMs);
  visit(8, report.agents);
  visit(9, report.error);
  visit(10, report.instance);
  visit(14, report.receivedMs);
  visit(15, report.address);
  visit(16, report.instanceSinceMs);
  visit(17, report.storeSinceMs);
}

// Calls one of the two for each field of that kind.
void readFields(std::string_view bytes, auto onBytes, auto onNumber) {
  try {
    for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
      if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const auto tag = reader.tag();
        const auto view = reader.get_view();
        onBytes(tag, std::string_view(view.data(), view.size()));
      } else if (reader.wire_type() == protozero::pbf_wire_type::varint) {
        const auto tag = reader.tag();
        onNumber(tag, reader.get_uint64());
      } else {
        reader.skip();
      }
    }
  } catch (const protozero::exception& error) {
    throw UsageError(std::string("the body is not a batch of segments: ") + error.what());
  }
}

}  // namespace

std::string encodeReport(const HostReport& report) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  forEachField(report, [&]<typename T>(protozero::pbf_tag_type tag, const T& value) {
    if constexpr (std::is_integral_v<T>) {
      writer.add_uint64(tag, value);
    } else {
      writer.add_bytes(tag, value);
    }
  });
  return bytes;
}

std::string encodeBatch(const ForwardedBatch& batch) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  writer.add_bytes(kReportField, encodeReport(batch.report));
  for (const auto& segment : batch.segments) {
    writer.add_bytes(kSegmentField, segment);
  }
  return bytes;
}

HostReport decodeReport(std::string_view bytes) {
  HostReport report;
  const auto set = [&]<typename Value>(protozero::pbf_tag_type found, Value value) {
    forEachField(report, [&]<typename T>(protozero::pbf_tag_type tag, T& member) {
      if constexpr (std::is_integral_v<T> == std::is_integral_v<Value>) {
        if (tag == found) {
          member = static_cast<T>(value);
        }
      }
    });
  };
  readFields(
      bytes, [&](auto tag, std::string_view text) { set(tag, cutText(text, kMaxReportText)); },
      set);
  return report;
}

ForwardedBatch decodeBatch(std::string_view bytes) {
  ForwardedBatch batch;
  readFields(
      bytes,
      [&](auto tag, std::string_view value) {
        if (tag == kReportField) {
          batch.report = decodeReport(value);
        } else if (tag == kSegmentField && batch.segments.size() < kMaxBatchSegments) {
          batch.segments.emplace_back(value);
        } else if (tag == kSegmentField) {
          throw UsageError("a batch may have " + std::to_string(kMaxBatchSegments) + " segments");
        }
      },
      [](auto, auto) {});
  return batch;
}

std::int64_t unixMilliseconds() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

}  // namespace hotframe
