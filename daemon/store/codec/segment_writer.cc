#include <algorithm>

#include "daemon/store/codec/compression.h"
#include "daemon/store/codec/first_lines.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/segment.pb.h"

namespace hotframe {
namespace {

void encodeFunctionsFrom(const Dictionary& dictionary, std::uint32_t from, stored::Segment& out) {
  auto& functions = *out.mutable_functions();
  for (auto i = from; i < dictionary.functions.size(); ++i) {
    const auto& function = dictionary.functions[FunctionId{i}];
    functions.add_name(function.name);
    functions.add_file(function.file);
    functions.add_class_name(function.className);
    functions.add_first_line(function.firstLine);
    functions.add_kind(indexOf(function.kind));
  }
}

void encodeOpcodesFrom(const Dictionary& dictionary, std::uint32_t from, stored::Segment& out) {
  for (auto i = from; i < dictionary.opcodes.size(); ++i) {
    out.add_opcodes(dictionary.opcodes[OpcodeId{i}]);
  }
}

void encodeContextsFrom(const Dictionary& dictionary, std::uint32_t from, stored::Segment& out) {
  for (auto i = from; i < dictionary.contexts.size(); ++i) {
    const auto& context = dictionary.contexts[ContextId{i}];
    auto& row = *out.add_contexts();
    row.set_service(context.service);
    row.set_route(context.route);
    for (const auto& [key, value] : context.labels) {
      row.add_label_keys(key);
      row.add_label_values(value);
    }
    if (const auto& [name, unit, isLevel] = context.measure; !context.measure.isTime()) {
      row.mutable_measure()->set_name(name);
      row.mutable_measure()->set_unit(indexOf(unit));
      row.mutable_measure()->set_is_level(isLevel);
    }
  }
}

void encodeFrames(const Dictionary& names, const Stacks& stacks, stored::Stacks& out) {
  const FirstLines firstLines(names, stacks.size());
  for (std::uint32_t i = 1; i < stacks.size(); ++i) {
    const auto& frame = stacks[StackId{i}];
    out.add_caller_distance(frame.caller == StackId{} ? 0 : i - indexOf(frame.caller));
    out.add_function(indexOf(frame.function));
    out.add_line_offset(std::int64_t{frame.line} - firstLines[frame.function]);
    out.add_jit_tier(indexOf(frame.tier));
  }
}

void encodeSamples(const std::vector<Sample>& samples, Second first, stored::Samples& out) {
  out.set_tick_ns(usualTick(samples));
  std::int64_t previousStack = 0;
  for (const auto& sample : samples) {
    out.add_second((sample.time - first).count());
    out.add_context(indexOf(sample.context));
    out.add_stack_step(indexOf(sample.stack) - previousStack);
    out.add_opcode(indexOf(sample.opcode));
    out.add_state(indexOf(sample.state));
    out.add_ticks(sample.ticks);
    out.add_weight_rest_ns(sample.weight.count() - sample.ticks * out.tick_ns());
    previousStack = indexOf(sample.stack);
  }
}

void encodeLoss(const Loss& loss, Second first, stored::Loss& out) {
  out.set_second((loss.time - first).count());
  out.set_context(indexOf(loss.context));
  out.set_cause(indexOf(loss.cause));
  out.set_weight_ns(loss.weight.count());
  out.set_requests(loss.requests);
}

void encodeTotal(const RequestTotal& total, Second first, stored::RequestTotal& out) {
  out.set_second((total.time - first).count());
  out.set_context(indexOf(total.context));
  out.set_count(total.stats.count);
  out.set_errors(total.stats.errors);
  out.set_wall_ns(total.stats.wall.count());
  out.set_cpu_ns(total.stats.cpu.count());
  out.set_longest_ns(total.stats.longest.count());
  out.set_peak_memory_bytes(total.stats.peakMemoryBytes);
  for (const auto& [bucket, count] : total.stats.histogram) {
    out.add_buckets(bucket);
    out.add_bucket_counts(count);
  }
}

void encodeSpeed(const Speed& speed, Second first, stored::Speeds& out) {
  out.add_second((speed.time - first).count());
  out.add_context(indexOf(speed.context));
  out.add_cpu_ns(speed.cpu.count());
  out.add_work_ns(speed.work.count());
  out.add_error_ns(speed.error.count());
}

void encodeRequest(const Request& request, stored::Request& out) {
  out.set_id(request.id);
  if (!request.traceId.empty()) {
    out.set_trace_id(request.traceId);
    out.set_span_id(request.spanId);
  }
  out.set_is_kept_always(request.keeping == Keeping::kAlways);
  out.set_context(indexOf(request.context));
  out.set_method(request.method);
  out.set_status(request.status);
  out.set_pid(request.pid);
  out.set_start_ns(request.start.time_since_epoch().count());
  out.set_wall_ns(request.wall.count());
  out.set_cpu_ns(request.cpu.count());
  out.set_peak_memory_bytes(request.peakMemoryBytes);
  out.set_draw(request.draw);
  out.set_outcome(indexOf(request.ending));
  out.set_omitted_ns(request.omitted.count());
  for (const auto& step : request.steps) {
    out.add_step_offset_ns((step.start - request.start).count());
    out.add_step_weight_ns(step.weight.count());
    out.add_step_stack(indexOf(step.stack));
    out.add_step_state(indexOf(step.state));
  }
}

void encodeAllRecords(const Records& records, stored::Segment& out) {
  const auto period = periodOf(records);
  const auto first = period.empty() ? Second{} : period.first;
  out.set_first_second(first.time_since_epoch().count());
  encodeSamples(records.samples, first, *out.mutable_samples());
  for (const auto& loss : records.losses) {
    encodeLoss(loss, first, *out.add_losses());
  }
  for (const auto& total : records.requestTotals) {
    encodeTotal(total, first, *out.add_request_totals());
  }
  for (const auto& request : records.requests) {
    encodeRequest(request, request.isBrief() ? *out.add_brief_requests() : *out.add_requests());
  }
  for (const auto& speed : records.speeds) {
    encodeSpeed(speed, first, *out.mutable_speeds());
  }
}

std::string sealMessage(stored::Segment& out) {
  const bool isAllTime = std::ranges::none_of(out.contexts(), &stored::Context::has_measure);
  out.set_version(isAllTime ? 1 : kSegmentVersion);
  return compress(out.SerializeAsString());
}

}  // namespace

std::string encodeSegment(const std::string& storeId, std::uint64_t sequence,
                          const Profile& profile) {
  const auto& dictionary = profile.dictionary;
  google::protobuf::Arena arena;
  auto& out = *google::protobuf::Arena::CreateMessage<stored::Segment>(&arena);
  out.set_store_id(storeId);
  out.set_sequence(sequence);
  out.set_resolution(1);
  encodeFunctionsFrom(dictionary, 1, out);
  encodeFrames(dictionary, dictionary.stacks, *out.mutable_stacks());
  encodeOpcodesFrom(dictionary, 1, out);
  encodeContextsFrom(dictionary, 1, out);
  encodeAllRecords(profile.records, out);
  return sealMessage(out);
}

std::string encodeCodeNames(const Dictionary& names, std::uint32_t firstFunction,
                            std::uint32_t firstOpcode) {
  stored::Segment out;
  encodeFunctionsFrom(names, firstFunction, out);
  encodeOpcodesFrom(names, firstOpcode, out);
  return sealMessage(out);
}

std::string encodeContexts(const Dictionary& names, std::uint32_t firstContext) {
  stored::Segment out;
  encodeContextsFrom(names, firstContext, out);
  return sealMessage(out);
}

std::string encodeRecords(const Dictionary& names, const Stacks& stacks, const Records& records) {
  stored::Segment out;
  encodeFrames(names, stacks, *out.mutable_stacks());
  encodeAllRecords(records, out);
  return sealMessage(out);
}

}  // namespace hotframe
