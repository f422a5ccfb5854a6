#include "agent/core/delivery/messages.h"

#include <unistd.h>

#include <algorithm>
#include <protozero/pbf_builder.hpp>
#include <protozero/pbf_message.hpp>

#include "agent/core/delivery/submessage.h"
#include "agent/core/delivery/wire_fields.h"

namespace hotframe::agent {
namespace {

using protozero::pbf_builder;
using protozero::pbf_message;
using protozero::tag_and_type;
constexpr auto kVarint = protozero::pbf_wire_type::varint;
constexpr auto kBytes = protozero::pbf_wire_type::length_delimited;

void appendFrame(field::AgentMessage kind, std::string_view body, std::string& out) {
  const std::size_t start = out.size();
  out.append(wire::kHeaderBytes, '\0');
  pbf_builder<field::AgentMessage>(out).add_message(kind, body.data(), body.size());
  const auto length = static_cast<std::uint32_t>(out.size() - start - wire::kHeaderBytes);
  std::ranges::copy(wire::encodeHeader(length), out.begin() + static_cast<std::ptrdiff_t>(start));
}

// Frames nearest the root are left out of a report that would exceed `room`.
std::string encodeCensus(const ObjectCensus& objects, std::size_t room) {
  std::string bytes;
  pbf_builder<field::ObjectCensus> census(bytes);
  census.add_bool(field::ObjectCensus::kIsEstimate, objects.isEstimate);
  for (const ClassCount& type : objects.classes) {
    if (bytes.size() + type.name.size() > room) {
      break;
    }
    auto counted = submessage<field::ClassCount>(census, field::ObjectCensus::kClasses);
    counted.add_bytes(field::ClassCount::kName, type.name);
    counted.add_uint64(field::ClassCount::kCount, type.count);
    counted.add_uint64(field::ClassCount::kBytes, type.bytes);
  }
  return bytes;
}

std::string encodeReport(const ThreadReport& thread, std::size_t room) {
  using enum field::ThreadReport;
  std::string bytes;
  pbf_builder<field::ThreadReport> report(bytes);
  report.add_uint32(kThread, thread.thread);
  report.add_bool(kIdle, thread.idle);
  report.add_enum(kState, static_cast<int>(thread.state));
  report.add_message(kContext, thread.context);
  report.add_uint64(kRequest, thread.request);
  report.add_bytes(kRequestId, thread.requestId);
  report.add_bytes(kMethod, thread.method);
  report.add_uint64(kAge, thread.age.count());
  report.add_uint64(kMemory, thread.memoryBytes);
  if (thread.objects) {
    report.add_message(kObjects, encodeCensus(*thread.objects, room / 2));
  }
  for (const ThreadReport::Frame& frame : thread.frames) {
    if (bytes.size() + frame.function.size() > room) {
      break;
    }
    auto reported = submessage<field::ReportedFrame>(report, kFrames);
    reported.add_message(field::ReportedFrame::kFunction, frame.function);
    reported.add_uint32(field::ReportedFrame::kLine, frame.line);
  }
  return bytes;
}

Welcome decodeWelcome(pbf_message<field::Welcome> message) {
  Welcome welcome;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(field::Welcome::kProtocolVersion, kVarint):
        welcome.version = message.get_uint32();
        break;
      case tag_and_type(field::Welcome::kStoreId, kBytes):
        welcome.storeId = message.get_bytes().substr(0, wire::kMaxValueBytes);
        break;
      default:
        message.skip();
    }
  }
  return welcome;
}

Pause decodePause(pbf_message<field::Pause> message) {
  Pause pause;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(field::Pause::kAll, kVarint):
        pause.all = message.get_bool();
        break;
      case tag_and_type(field::Pause::kServices, kBytes):
        pause.services.push_back(message.get_bytes());
        break;
      default:
        message.skip();
    }
  }
  return pause;
}

Inspect decodeInspect(pbf_message<field::Inspect> message) {
  Inspect inspect;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(field::Inspect::kToken, kVarint):
        inspect.token = message.get_uint64();
        break;
      case tag_and_type(field::Inspect::kObjects, kVarint):
        inspect.objects = message.get_uint64() != 0;
        break;
      default:
        message.skip();
    }
  }
  return inspect;
}

}  // namespace

std::string encodeFunction(const ring::Function& function, const ring::Function& model,
                           std::uint32_t modelNumber) {
  using enum field::Function;
  std::string bytes;
  pbf_builder<field::Function> message(bytes);
  const auto addNumber = [&](field::Function field, std::size_t number) {
    if (number != 0) {
      message.add_uint64(field, number);
    }
  };
  const auto addText = [&](field::Function rest, field::Function shared, std::string_view text,
                           std::string_view modelText) {
    const std::size_t size = std::ranges::mismatch(text, modelText).in1 - text.begin();
    addNumber(shared, size);
    if (size < text.size()) {
      message.add_bytes(rest, text.data() + size, text.size() - size);
    }
  };
  addNumber(kModel, modelNumber);
  addText(kName, kSharedName, function.name, model.name);
  addText(kFile, kSharedFile, function.file, model.file);
  addText(kClassName, kSharedClass, function.className, model.className);
  addNumber(kFirstLine, function.firstLine);
  addNumber(kKind, function.kind);
  return bytes;
}

std::string encodeGroup(std::string_view service, const Labels& labels) {
  std::string bytes;
  pbf_builder<field::Context> context(bytes);
  context.add_bytes(field::Context::kService, service.data(), service.size());
  for (const auto& [key, value] : labels) {
    auto label = submessage<field::Label>(context, field::Context::kLabels);
    label.add_bytes(field::Label::kKey, key);
    label.add_bytes(field::Label::kValue, value);
  }
  return bytes;
}

void appendRoute(std::string_view route, std::string& context, route::Source source) {
  pbf_builder<field::Context> message(context);
  message.add_bytes(field::Context::kRoute, route.data(), route.size());
  message.add_enum(field::Context::kRouteSource, static_cast<int>(source));
}

void appendMethod(std::string_view method, std::string& context) {
  if (!method.empty()) {
    pbf_builder<field::Context>(context).add_bytes(field::Context::kMethod, method.data(),
                                                   method.size());
  }
}

void appendHello(const Hello& hello, std::string& out) {
  std::string past;
  pbf_builder<field::History> history(past);
  history.add_bytes(field::History::kStoreId, hello.history.storeId);
  history.add_uint64(field::History::kSent, hello.history.sent.count());
  history.add_uint64(field::History::kLastSentAt, hello.history.lastSentAt.count());
  history.add_uint64(field::History::kSentRequests, hello.history.sentRequests);

  using enum field::Hello;
  std::string body;
  pbf_builder<field::Hello> message(body);
  message.add_uint32(kProtocolVersion, wire::kProtocolVersion);
  message.add_bytes(kAgentVersion, HOTFRAME_VERSION);
  message.add_fixed64(kAgentId, hello.agentId);
  message.add_uint32(kPid, static_cast<std::uint32_t>(getpid()));
  message.add_bytes(kRuntime, hello.runtime.name);
  message.add_bytes(kRuntimeVersion, hello.runtime.version);
  message.add_bytes(kServerApi, hello.runtime.serverApi);
  message.add_uint64(kInterval, hello.interval.count());
  message.add_message(kHistory, past);
  message.add_bytes(kRefusal, hello.refusal);
  appendFrame(field::AgentMessage::kHello, body, out);
}

void appendBatch(std::string_view encodedBatch, std::string& out) {
  appendFrame(field::AgentMessage::kBatch, encodedBatch, out);
}

void appendInspection(std::uint64_t token, std::span<const ThreadReport> threads,
                      std::string& out) {
  constexpr std::size_t kRoom = wire::kMaxMessageBytes / 2;
  std::string body;
  pbf_builder<field::Inspection> message(body);
  message.add_uint64(field::Inspection::kToken, token);
  for (const ThreadReport& thread : threads) {
    if (body.size() <= kRoom) {
      message.add_message(field::Inspection::kThreads,
                          encodeReport(thread, kRoom / threads.size()));
    }
  }
  appendFrame(field::AgentMessage::kInspection, body, out);
}

void appendGoodbye(std::string& out) { appendFrame(field::AgentMessage::kGoodbye, "", out); }

void appendJitFile(std::string& out) { appendFrame(field::AgentMessage::kJitFile, "", out); }

void appendMapping(const Mapping& mapping, bool hasFile, std::string& out) {
  using enum field::Mapping;
  std::string body;
  pbf_builder<field::Mapping> message(body);
  message.add_uint64(kStart, mapping.start);
  message.add_uint64(kEnd, mapping.end);
  message.add_uint64(kFileOffset, mapping.fileOffset);
  message.add_bytes(kPath, mapping.path);
  message.add_bool(kHasFile, hasFile);
  appendFrame(field::AgentMessage::kMapping, body, out);
}

void appendRing(std::uint32_t thread, std::optional<std::uint32_t> connection, std::string& out) {
  std::string body;
  pbf_builder<field::Ring> message(body);
  message.add_uint32(field::Ring::kThread, thread);
  if (connection) {
    message.add_uint32(field::Ring::kLayout, ring::kLayout);
    message.add_uint32(field::Ring::kConnection, *connection);
  }
  appendFrame(field::AgentMessage::kRing, body, out);
}

bool Pause::covers(std::string_view service) const {
  return all || std::ranges::find(services, service) != services.end();
}

DaemonMessage decodeDaemonMessage(std::string_view bytes) {
  DaemonMessage decoded;
  pbf_message<field::DaemonMessage> message(bytes.data(), bytes.size());
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(field::DaemonMessage::kWelcome, kBytes):
        decoded = decodeWelcome(message.get_view());
        break;
      case tag_and_type(field::DaemonMessage::kPause, kBytes):
        decoded = decodePause(message.get_view());
        break;
      case tag_and_type(field::DaemonMessage::kInspect, kBytes):
        decoded = decodeInspect(message.get_view());
        break;
      default:
        message.skip();
    }
  }
  return decoded;
}

}  // namespace hotframe::agent
