#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>

#include "daemon/store/codec/compression.h"
#include "daemon/store/codec/first_lines.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/segment.pb.h"
#include "proto/trace_id.h"

namespace hotframe {
namespace {

// Times and single requests stay below this, so that adding two cannot overflow. As a time it is
// in the year 2116.
constexpr std::uint64_t kMaxNs = (std::uint64_t{1} << 62) - 1;

// An empty message or string takes two bytes here and a hundred once parsed, so they are counted
// first. Strings are at the top, or in the functions or a context.
// So are the numbers of its columns, which take one byte here and up to sixteen once parsed.
struct Room {
  std::size_t entries;
  std::size_t numbers;
};

void countFields(std::string_view bytes, bool top, Room& left) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                            static_cast<int>(bytes.size()));
  while (const auto tag = in.ReadTag()) {
    requireSound(left.entries-- > 0, "a segment has too many entries");
    if (!top || Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
      requireSound(Wire::SkipField(&in, tag), "a segment is malformed");
      continue;
    }
    int size = 0;
    requireSound(in.ReadVarintSizeAsInt(&size), "a segment is malformed");
    const auto inner = bytes.substr(in.CurrentPosition(), size);
    requireSound(in.Skip(size), "a segment is malformed");
    const auto field = Wire::GetTagFieldNumber(tag);
    if (field == stored::Segment::kFunctionsFieldNumber ||
        field == stored::Segment::kContextsFieldNumber) {
      countFields(inner, false, left);
    } else if (field == stored::Segment::kStacksFieldNumber ||
               (field >= stored::Segment::kSamplesFieldNumber &&
                field <= stored::Segment::kBriefRequestsFieldNumber)) {
      const auto numbers = static_cast<std::size_t>(
          std::count_if(inner.begin(), inner.end(), [](unsigned char c) { return c < 0x80; }));
      requireSound(numbers <= left.numbers, "a segment has too many numbers");
      left.numbers -= numbers;
    }
  }
}

stored::Segment& parseMessage(std::string_view blob, google::protobuf::Arena& arena,
                              std::size_t maxBytes = kMaxSegmentBytes,
                              std::string_view zstdDictionary = {}) {
  const auto bytes = decompress(blob, maxBytes, zstdDictionary);
  if (!bytes) {
    throw DamagedError("a segment fails its checksum, or is too large or too much compressed");
  }
  // A million samples, the most that a daemon seals at once, are about a tenth of this.
  constexpr std::size_t kMaxNumbers = std::size_t{1} << 26;
  if (Room left{maxBytes / 16, kMaxNumbers}; bytes->size() / 2 > left.entries) {
    countFields(*bytes, true, left);
  }
  auto& in = *google::protobuf::Arena::CreateMessage<stored::Segment>(&arena);
  requireSound(in.ParseFromString(*bytes) && in.version() != 0, "a segment is malformed");
  refuseNewer("a segment", in.version(), kSegmentVersion);
  return in;
}

int rowCount(const auto& first, const auto&... others) {
  requireSound(((others.size() == first.size()) && ...), "columns differ in length");
  return first.size();
}

Duration decodeDuration(std::uint64_t ns, std::uint64_t limit = Duration::max().count()) {
  requireSound(ns <= limit, "a time is out of range");
  return Duration(ns);
}

ThreadState decodeState(std::uint32_t state) {
  requireSound(state < kStateNames.size(), "a thread state is unknown");
  return static_cast<ThreadState>(state);
}

void addNames(stored::Segment& in, Dictionary& names) {
  auto& f = *in.mutable_functions();
  const int functions = rowCount(f.name(), f.file(), f.class_name(), f.first_line(), f.kind());
  for (int i = 0; i < functions; ++i) {
    names.functions.add({std::move(*f.mutable_name(i)), std::move(*f.mutable_file(i)),
                         std::move(*f.mutable_class_name(i)), f.first_line(i),
                         static_cast<FunctionKind>(f.kind(i))});
  }
  for (const auto& opcode : in.opcodes()) {
    names.opcodes.add(opcode);
  }
  for (const auto& row : in.contexts()) {
    Context context{row.service(), row.route()};
    for (int i = 0; i < rowCount(row.label_keys(), row.label_values()); ++i) {
      context.labels.emplace_back(row.label_keys(i), row.label_values(i));
    }
    if (const auto& measure = row.measure(); row.has_measure()) {
      context.measure = {measure.name(), static_cast<Measure::Of>(measure.unit()),
                         measure.is_level()};
      requireSound(measure.unit() <= indexOf(Measure::Of::kCount) && !measure.name().empty() &&
                       !context.measure.isTime(),
                   "a measure is malformed");
    }
    names.contexts.add(std::move(context));
  }
}

void decodeFrames(const stored::Stacks& s, const Dictionary& names, Stacks& stacks) {
  const int count = rowCount(s.caller_distance(), s.function(), s.line_offset());
  stacks.clear();
  stacks.reserve(count);
  const FirstLines firstLines(names, count);
  for (int i = 0; i < count; ++i) {
    const std::uint64_t distance = s.caller_distance(i);
    const auto function = requiredId(s.function(i), names.functions);
    stacks.add({optionalId(distance == 0 ? 0 : i + 1 - distance, stacks), function,
                firstLines[function] + static_cast<std::uint32_t>(s.line_offset(i)),
                i < s.jit_tier_size() && s.jit_tier(i) <= indexOf(JitTier::kStub)
                    ? static_cast<JitTier>(s.jit_tier(i))
                    : JitTier::kUnknown});
  }
}

class RecordDecoder {
 public:
  RecordDecoder(const stored::Segment& in, const Dictionary& dictionary, const Stacks& stacks)
      : in_(in), dictionary_(dictionary), stacks_(stacks) {}

  Records decode() const {
    Records records{samples()};
    for (const auto& loss : in_.losses()) {
      records.losses.push_back({time(loss.second()), context(loss.context()),
                                static_cast<LossCause>(loss.cause()),
                                decodeDuration(loss.weight_ns()), loss.requests()});
    }
    for (const auto& total : in_.request_totals()) {
      records.requestTotals.push_back(
          {time(total.second()), context(total.context()), stats(total)});
    }
    for (const auto& row : in_.requests()) {
      records.requests.push_back(request(row));
    }
    for (const auto& row : in_.brief_requests()) {
      records.requests.emplace_back(request(row)).keeping = Keeping::kBriefly;
    }
    records.speeds = speeds();
    return records;
  }

 private:
  Second time(std::uint64_t second) const {
    addTo(second, in_.first_second());
    requireSound(second <= kMaxNs / 1'000'000'000, "a time is out of range");
    return Second(std::chrono::seconds(second));
  }

  ContextId context(std::uint32_t number) const { return requiredId(number, dictionary_.contexts); }

  std::vector<Sample> samples() const {
    const auto& s = in_.samples();
    std::vector<Sample> samples(rowCount(s.second(), s.context(), s.stack_step(), s.opcode(),
                                         s.state(), s.ticks(), s.weight_rest_ns()));
    std::uint64_t stack = 0;
    for (int i = 0; auto& sample : samples) {
      stack += s.stack_step(i);
      sample = {time(s.second(i)),
                context(s.context(i)),
                optionalId(stack, stacks_),
                optionalId(s.opcode(i), dictionary_.opcodes),
                decodeState(s.state(i)),
                decodeDuration(s.ticks(i) * s.tick_ns() + s.weight_rest_ns(i)),
                s.ticks(i)};
      ++i;
    }
    return samples;
  }

  std::vector<Speed> speeds() const {
    const auto& s = in_.speeds();
    std::vector<Speed> speeds(
        rowCount(s.second(), s.context(), s.cpu_ns(), s.work_ns(), s.error_ns()));
    for (int i = 0; auto& speed : speeds) {
      speed = {time(s.second(i)), context(s.context(i)), decodeDuration(s.cpu_ns(i)),
               decodeDuration(s.work_ns(i)), decodeDuration(s.error_ns(i))};
      ++i;
    }
    return speeds;
  }

  static RequestStats stats(const stored::RequestTotal& row) {
    RequestStats stats{row.count(),
                       row.errors(),
                       decodeDuration(row.wall_ns()),
                       decodeDuration(row.cpu_ns()),
                       decodeDuration(row.longest_ns(), kMaxNs),
                       row.peak_memory_bytes()};
    for (int i = 0; i < rowCount(row.buckets(), row.bucket_counts()); ++i) {
      requireSound(row.buckets(i) <= RequestStats::bucketOf(stats.longest),
                   "a bucket is out of range");
      stats.histogram[row.buckets(i)] = row.bucket_counts(i);
    }
    return stats;
  }

  Request request(const stored::Request& row) const {
    Request request{.id = row.id(),
                    .context = context(row.context()),
                    .method = row.method(),
                    .status = row.status(),
                    .pid = row.pid(),
                    .start = Time(decodeDuration(row.start_ns(), kMaxNs)),
                    .wall = decodeDuration(row.wall_ns(), kMaxNs),
                    .cpu = decodeDuration(row.cpu_ns(), kMaxNs),
                    .peakMemoryBytes = row.peak_memory_bytes(),
                    .draw = row.draw(),
                    .omitted = decodeDuration(row.omitted_ns()),
                    .ending = outcomeNumbered(row.outcome()),
                    .traceId = row.trace_id(),
                    .spanId = row.span_id(),
                    .keeping = row.is_kept_always() ? Keeping::kAlways : Keeping::kUntilDisplaced};
    requireSound(areTracingIds(request.traceId, request.spanId), "a trace's id is malformed");
    const int steps =
        rowCount(row.step_offset_ns(), row.step_weight_ns(), row.step_stack(), row.step_state());
    for (int i = 0; i < steps; ++i) {
      request.steps.push_back({Time(decodeDuration(row.start_ns() + row.step_offset_ns(i), kMaxNs)),
                               decodeDuration(row.step_weight_ns(i), kMaxNs),
                               requiredId(row.step_stack(i), stacks_),
                               decodeState(row.step_state(i))});
    }
    return request;
  }

  const stored::Segment& in_;
  const Dictionary& dictionary_;
  const Stacks& stacks_;
};

}  // namespace

Segment decodeSegment(std::string_view blob, std::size_t maxBytes) {
  google::protobuf::Arena arena;
  auto& in = parseMessage(blob, arena, maxBytes);
  Segment segment{in.store_id(), in.sequence()};
  auto& [dictionary, records] = segment.profile;
  addNames(in, dictionary);
  decodeFrames(in.stacks(), dictionary, dictionary.stacks);
  records = RecordDecoder(in, dictionary, dictionary.stacks).decode();
  for (const auto& sample : records.samples) {
    requiredId(indexOf(sample.stack), dictionary.stacks);
  }
  return segment;
}

void decodeNames(std::string_view blob, Dictionary& names) {
  google::protobuf::Arena arena;
  addNames(parseMessage(blob, arena), names);
}

Records decodeRecords(std::string_view blob, const Dictionary& names, Stacks& stacks,
                      std::string_view zstdDictionary) {
  google::protobuf::Arena arena;
  const auto& in = parseMessage(blob, arena, kMaxSegmentBytes, zstdDictionary);
  decodeFrames(in.stacks(), names, stacks);
  return RecordDecoder(in, names, stacks).decode();
}

}  // namespace hotframe
