#include "agent/core/delivery/messages.h"

#include <unistd.h>

#include <algorithm>

#include "agent/core/delivery/protobuf.h"
#include "agent/core/delivery/wire_fields.h"

namespace hotframe::agent {
namespace {

using protobuf::Reader;
using protobuf::Writer;

void appendFrame(field::AgentMessage kind, std::string_view body, std::string& out) {
  const std::size_t start = out.size();
  out.append(wire::kHeaderBytes, '\0');
  Writer<field::AgentMessage>(out).add(kind, body);
  const auto length = static_cast<std::uint32_t>(out.size() - start - wire::kHeaderBytes);
  std::ranges::copy(wire::encodeHeader(length), out.begin() + static_cast<std::ptrdiff_t>(start));
}

// Frames nearest the root are left out of a report that would exceed `room`.
std::string encodeCensus(const ObjectCensus& objects, std::size_t room) {
  std::string bytes;
  Writer<field::ObjectCensus> census(bytes);
  census.add(field::ObjectCensus::kIsEstimate, objects.isEstimate);
  for (const ClassCount& type : objects.classes) {
    if (bytes.size() + type.name.size() > room) {
      break;
    }
    auto counted = census.open<field::ClassCount>(field::ObjectCensus::kClasses);
    counted.add(field::ClassCount::kName, type.name);
    counted.add(field::ClassCount::kCount, type.count);
    counted.add(field::ClassCount::kBytes, type.bytes);
  }
  return bytes;
}

std::string encodeReport(const ThreadReport& thread, std::size_t room) {
  using enum field::ThreadReport;
  std::string bytes;
  Writer<field::ThreadReport> report(bytes);
  report.add(kThread, thread.thread);
  report.add(kIdle, thread.idle);
  report.add(kState, thread.state);
  report.add(kContext, thread.context);
  report.add(kRequest, thread.request);
  report.add(kRequestId, thread.requestId);
  report.add(kMethod, thread.method);
  report.add(kAge, thread.age.count());
  report.add(kMemory, thread.memoryBytes);
  if (thread.objects) {
    report.add(kObjects, encodeCensus(*thread.objects, room / 2));
  }
  for (const ThreadReport::Frame& frame : thread.frames) {
    if (bytes.size() + frame.function.size() > room) {
      break;
    }
    auto reported = report.open<field::ReportedFrame>(kFrames);
    reported.add(field::ReportedFrame::kFunction, frame.function);
    reported.add(field::ReportedFrame::kLine, frame.line);
  }
  return bytes;
}

Welcome decodeWelcome(std::string_view bytes) {
  Welcome welcome;
  for (Reader<field::Welcome> in(bytes); in.next();) {
    if (in.isNumber(field::Welcome::kProtocolVersion)) {
      welcome.version = static_cast<std::uint32_t>(in.number());
    } else if (in.isBytes(field::Welcome::kStoreId)) {
      welcome.storeId = in.bytes().substr(0, wire::kMaxValueBytes);
    }
  }
  return welcome;
}

Pause decodePause(std::string_view bytes) {
  Pause pause;
  for (Reader<field::Pause> in(bytes); in.next();) {
    if (in.isNumber(field::Pause::kAll)) {
      pause.all = in.number() != 0;
    } else if (in.isBytes(field::Pause::kServices)) {
      pause.services.emplace_back(in.bytes());
    }
  }
  return pause;
}

Watch decodeWatch(std::string_view bytes) {
  constexpr std::uint64_t kLongest = Nanos(std::chrono::hours(1)).count();
  using enum field::Watch;
  Watch watch;
  for (Reader<field::Watch> in(bytes); in.next();) {
    if (in.isNumber(kFor) && in.number() > 0) {
      watch.until = Clock::now() + Nanos(std::min(in.number(), kLongest));
    }
    for (const auto& [field, text] : {std::pair(kService, &watch.service),
                                      {kRoute, &watch.route},
                                      {kPath, &watch.path},
                                      {kId, &watch.id}}) {
      if (in.isBytes(field)) {
        *text = in.bytes().substr(0, wire::kMaxValueBytes);
      }
    }
  }
  return watch;
}

Inspect decodeInspect(std::string_view bytes) {
  Inspect inspect;
  for (Reader<field::Inspect> in(bytes); in.next();) {
    if (in.isNumber(field::Inspect::kToken)) {
      inspect.token = in.number();
    } else if (in.isNumber(field::Inspect::kObjects)) {
      inspect.objects = in.number() != 0;
    }
  }
  return inspect;
}

}  // namespace

std::string encodeFunction(const ring::Function& function, const ring::Function& model,
                           std::uint32_t modelNumber) {
  using enum field::Function;
  std::string bytes;
  Writer<field::Function> message(bytes);
  const auto addNumber = [&](field::Function field, std::size_t number) {
    if (number != 0) {
      message.add(field, number);
    }
  };
  const auto addText = [&](field::Function rest, field::Function shared, std::string_view text,
                           std::string_view modelText) {
    const std::size_t size = std::ranges::mismatch(text, modelText).in1 - text.begin();
    addNumber(shared, size);
    if (size < text.size()) {
      message.add(rest, text.substr(size));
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
  Writer<field::Context> context(bytes);
  context.add(field::Context::kService, service);
  for (const auto& [key, value] : labels) {
    auto label = context.open<field::Label>(field::Context::kLabels);
    label.add(field::Label::kKey, key);
    label.add(field::Label::kValue, value);
  }
  return bytes;
}

void appendRoute(std::string_view route, std::string& context, route::Source source) {
  Writer<field::Context> message(context);
  message.add(field::Context::kRoute, route);
  message.add(field::Context::kRouteSource, source);
}

void appendMethod(std::string_view method, std::string& context) {
  if (!method.empty()) {
    Writer<field::Context>(context).add(field::Context::kMethod, method);
  }
}

void appendHello(const Hello& hello, std::string& out) {
  std::string past;
  Writer<field::History> history(past);
  history.add(field::History::kStoreId, hello.history.storeId);
  history.add(field::History::kSent, hello.history.sent.count());
  history.add(field::History::kLastSentAt, hello.history.lastSentAt.count());
  history.add(field::History::kSentRequests, hello.history.sentRequests);

  using enum field::Hello;
  std::string body;
  Writer<field::Hello> message(body);
  message.add(kProtocolVersion, wire::kProtocolVersion);
  message.add(kAgentVersion, HOTFRAME_VERSION);
  message.addFixed(kAgentId, hello.agentId);
  message.add(kPid, getpid());
  message.add(kRuntime, hello.runtime.name);
  message.add(kRuntimeVersion, hello.runtime.version);
  message.add(kServerApi, hello.runtime.serverApi);
  message.add(kInterval, hello.interval.count());
  message.add(kHistory, past);
  message.add(kRefusal, hello.refusal);
  appendFrame(field::AgentMessage::kHello, body, out);
}

void appendBatch(std::string_view encodedBatch, std::string& out) {
  appendFrame(field::AgentMessage::kBatch, encodedBatch, out);
}

void appendInspection(std::uint64_t token, std::span<const ThreadReport> threads,
                      std::string& out) {
  constexpr std::size_t kRoom = wire::kMaxMessageBytes / 2;
  std::string body;
  Writer<field::Inspection> message(body);
  message.add(field::Inspection::kToken, token);
  for (const ThreadReport& thread : threads) {
    if (body.size() <= kRoom) {
      message.add(field::Inspection::kThreads, encodeReport(thread, kRoom / threads.size()));
    }
  }
  appendFrame(field::AgentMessage::kInspection, body, out);
}

void appendGoodbye(std::string& out) { appendFrame(field::AgentMessage::kGoodbye, "", out); }

void appendJitFile(std::string& out) { appendFrame(field::AgentMessage::kJitFile, "", out); }

void appendMapping(const Mapping& mapping, bool hasFile, std::string& out) {
  using enum field::Mapping;
  std::string body;
  Writer<field::Mapping> message(body);
  message.add(kStart, mapping.start);
  message.add(kEnd, mapping.end);
  message.add(kFileOffset, mapping.fileOffset);
  message.add(kPath, mapping.path);
  message.add(kHasFile, hasFile);
  appendFrame(field::AgentMessage::kMapping, body, out);
}

void appendRing(std::uint32_t thread, std::optional<std::uint32_t> connection, std::string& out) {
  std::string body;
  Writer<field::Ring> message(body);
  message.add(field::Ring::kThread, thread);
  if (connection) {
    message.add(field::Ring::kLayout, ring::kLayout);
    message.add(field::Ring::kConnection, *connection);
  }
  appendFrame(field::AgentMessage::kRing, body, out);
}

bool Pause::covers(std::string_view service) const {
  return all || std::ranges::find(services, service) != services.end();
}

DaemonMessage decodeDaemonMessage(std::string_view bytes) {
  DaemonMessage decoded;
  for (Reader<field::DaemonMessage> in(bytes); in.next();) {
    if (in.isBytes(field::DaemonMessage::kWelcome)) {
      decoded = decodeWelcome(in.bytes());
    } else if (in.isBytes(field::DaemonMessage::kPause)) {
      decoded = decodePause(in.bytes());
    } else if (in.isBytes(field::DaemonMessage::kInspect)) {
      decoded = decodeInspect(in.bytes());
    } else if (in.isBytes(field::DaemonMessage::kWatch)) {
      decoded = decodeWatch(in.bytes());
    }
  }
  return decoded;
}

}  // namespace hotframe::agent
