#include "agent/php/errors/incident.h"

#include <algorithm>

#include "agent/php/calls/place_names.h"
#include "agent/php/frameworks/jobs.h"
#include "agent/php/user_code.h"

// After PHP's own headers.
#include <zend_exceptions.h>

namespace hotframe::php {
namespace {

struct Level {
  int number;
  std::string_view name;
  std::string_view kind;
};

constexpr std::array kLevels{
    Level{E_WARNING, "E_WARNING", "warning"},
    Level{E_DEPRECATED, "E_DEPRECATED", "deprecation"},
    Level{E_USER_DEPRECATED, "E_USER_DEPRECATED", "deprecation"},
    Level{E_NOTICE, "E_NOTICE", "notice"},
    Level{E_USER_NOTICE, "E_USER_NOTICE", "notice"},
    Level{E_USER_WARNING, "E_USER_WARNING", "warning"},
    Level{E_CORE_WARNING, "E_CORE_WARNING", "warning"},
    Level{E_COMPILE_WARNING, "E_COMPILE_WARNING", "warning"},
    Level{E_ERROR, "E_ERROR", "fatal"},
    Level{E_PARSE, "E_PARSE", "fatal"},
    Level{E_CORE_ERROR, "E_CORE_ERROR", "fatal"},
    Level{E_COMPILE_ERROR, "E_COMPILE_ERROR", "fatal"},
    Level{E_USER_ERROR, "E_USER_ERROR", "fatal"},
    Level{E_RECOVERABLE_ERROR, "E_RECOVERABLE_ERROR", "fatal"},
    Level{E_STRICT, "E_STRICT", "notice"},  // also stands for any other
};

// The memory limit may be reported a call or a return later than it was passed.
const zend_execute_data* frameAt(const zend_string* file, std::uint32_t line) {
  constexpr int kMostFrames = 3;
  int frames = 0;
  for (const auto* frame = innermostUserFrame(); frame != nullptr && frames++ < kMostFrames;
       frame = frame->prev_execute_data) {
    if (runsUserCode(*frame) && view(frame->func->op_array.filename) == view(file) &&
        frame->func->op_array.line_start <= line && line <= frame->func->op_array.line_end) {
      return frame;
    }
  }
  return nullptr;
}

std::uint32_t lineOf(const zend_execute_data& frame) {
  const zend_op* position = lastPositionOf(frame);
  return opcodesOf(frame.func->op_array).holds(addressOf(position)) ? position->lineno : 0;
}

template <typename Name>
agent::Frame placeOf(const Incident& incident, agent::FunctionSink& sink, const Name& name) {
  if (incident.frame == nullptr) {
    const std::string_view file = incident.file != nullptr ? view(incident.file) : "";
    return {sink.idOf(file.empty()
                          ? agent::FunctionText{.name = "[engine]"}
                          : agent::FunctionText{agent::FunctionKind::kScript, file, "", file, 1}),
            incident.line};
  }
  // That has the line of a template, where the incident has that of its compiled code.
  const agent::Frame named = name(CodePlace{incident.frame, lastPositionOf(*incident.frame)});
  return {named.function, lineOf(*incident.frame) == incident.line ? named.line : incident.line};
}

}  // namespace

bool exceptionsAreAsExpected() noexcept {
  const auto has = [](const zend_class_entry* type, std::string_view name, std::uint32_t slot) {
    const auto* property = static_cast<const zend_property_info*>(
        zend_hash_str_find_ptr(&type->properties_info, name.data(), name.size()));
    return property != nullptr && OBJ_PROP_TO_NUM(property->offset) == slot;
  };
  return std::ranges::all_of(std::array{zend_ce_exception, zend_ce_error}, [&](auto* type) {
    return has(type, "file", kFileSlot) && has(type, "line", kLineSlot) &&
           has(type, "trace", kTraceSlot);
  });
}

Incident Incident::ofThrow(const zend_object& exception) noexcept {
  const zend_execute_data* frame = innermostUserFrame();
  // The compiler's belong to the file that it could not compile.
  if (frame == nullptr ||
      (CG(in_compilation) && instanceof_function(exception.ce, zend_ce_compile_error))) {
    return ofObject(exception);
  }
  return {"exception", classNameOf(exception),         addressOf(exception.ce),
          frame,       frame->func->op_array.filename, lineOf(*frame)};
}

Incident Incident::ofObject(const zend_object& exception) noexcept {
  const zval* file = OBJ_PROP_NUM(&exception, kFileSlot);
  const zval* line = OBJ_PROP_NUM(&exception, kLineSlot);
  // A subclass can put any text there, so it counts only if PHP has such a file.
  zend_string* name = Z_TYPE_P(file) == IS_STRING ? Z_STR_P(file) : nullptr;
  const bool isFile = name != nullptr && ((CG(in_compilation) && name == CG(compiled_filename)) ||
                                          zend_hash_exists(&EG(included_files), name));
  return {"exception",
          classNameOf(exception),
          addressOf(exception.ce),
          nullptr,
          isFile ? name : nullptr,
          isFile && Z_TYPE_P(line) == IS_LONG ? static_cast<std::uint32_t>(Z_LVAL_P(line)) : 0};
}

Incident Incident::ofDiagnostic(int level, zend_string* file, std::uint32_t line,
                                std::string_view message) noexcept {
  const Level& known =
      *std::ranges::find(kLevels.begin(), kLevels.end() - 1, level, &Level::number);
  Incident incident{known.kind,
                    known.name,
                    static_cast<std::uintptr_t>(level),
                    file != nullptr ? frameAt(file, line) : nullptr,
                    line > 0 ? file : nullptr,
                    line};
  if ((level & E_FATAL_ERRORS) != 0) {
    // A program cannot raise E_ERROR with words of its own.
    const auto says = [&](std::string_view start) {
      return level == E_ERROR && message.starts_with(start);
    };
    incident.ending = says("Allowed memory size of") || says("Out of memory")
                          ? Outcome::kOutOfMemory
                      : says("Maximum execution time of") ? Outcome::kTimeout
                                                          : Outcome::kError;
    if (incident.ending != Outcome::kError) {
      incident.kind = kOutcomeNames[static_cast<std::size_t>(incident.ending)];
    }
  }
  return incident;
}

bool Incident::isWherePhpIs() const noexcept {
  return frame != nullptr && frame == innermostUserFrame() && frame->opline != EG(exception_op) &&
         line == lineOf(*frame);
}

agent::ErrorTally::Key Incident::key() const noexcept {
  const std::uint64_t digest = file != nullptr ? zend_string_hash_val(file) : 0;
  return kind == "exception" && frame != nullptr
             ? agent::ErrorTally::Key{addressOf(lastPositionOf(*frame)), type, digest}
             : keyOfDiagnostic(type + (static_cast<std::uintptr_t>(ending) << 16), digest, line);
}

agent::CallSite Incident::site(agent::CallRecorder& recorder) const {
  agent::CallSite site =
      recorder.siteOf({CallKind::kError, name.substr(0, wire::kMaxValueBytes), kind});
  const agent::Frame place = placeOf(
      *this, recorder.names(), [&](CodePlace at) { return nameOfPlace(recorder.names(), at); });
  site.stack.caller = static_cast<std::uint16_t>(place.function);
  site.stack.line = place.line;
  return site;
}

std::array<agent::Frame, 2> Incident::frames(agent::FunctionSink& sink) const {
  return {agent::Frame{sink.idOf({.name = markerName(), .file = kind}), 0},
          placeOf(*this, sink, [&](CodePlace at) { return nameAfresh(sink, at); })};
}

std::string Incident::markerName() const {
  return std::string(prefixOf(CallKind::kError)).append(name.substr(0, wire::kMaxValueBytes));
}

}  // namespace hotframe::php
