#include "agent/php/function_namer.h"

#include <algorithm>
#include <charconv>

#include "agent/php/frame_walk.h"

namespace hotframe::php {

using agent::FunctionKind;
using agent::NotedFrame;

namespace {

constexpr std::uint32_t kAnyLine = std::numeric_limits<std::int32_t>::max();

// Such a string is part of the program, and stays for the whole request. A permanent one is PHP's
// own or in opcache, so its memory was never the application's.
bool isInterned(EngineMemory& memory, const zend_string* string, bool permanently = false) {
  const std::uint32_t wanted = IS_STR_INTERNED | (permanently ? IS_STR_PERMANENT : 0);
  const auto head = memory.read<zend_refcounted>(addressOf(string));
  return head && GC_TYPE(&*head) == IS_STRING && GC_INFO(&*head) == 0 &&
         (GC_FLAGS(&*head) & wanted) == wanted;
}

}  // namespace

FunctionNamer::Text& FunctionNamer::Text::operator<<(std::string_view more) noexcept {
  size_ += more.copy(bytes_.data() + size_, bytes_.size() - size_);
  return *this;
}

FunctionNamer::Text& FunctionNamer::Text::operator<<(std::uint32_t number) noexcept {
  std::array<char, 10> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), number).ptr;
  return *this << std::string_view(digits.data(), end);
}

void FunctionNamer::Text::closePlace(std::uint32_t number) noexcept {
  if (number != 0) {
    *this << "#" << number;
  }
  *this << "}";
}

bool FunctionNamer::Text::append(EngineMemory& memory, const zend_string* string) noexcept {
  constexpr std::size_t kHeadBytes = offsetof(zend_string, val);
  zend_string head;
  if (!memory.read(&head, addressOf(string), kHeadBytes) || GC_TYPE(&head) != IS_STRING ||
      head.len == 0 || head.len > std::numeric_limits<std::uint16_t>::max()) {
    return false;
  }
  const std::size_t room = bytes_.size() - size_;
  char* const start = bytes_.data() + size_;
  size_ += std::min(head.len, room);
  return memory.read(start, addressOf(string) + kHeadBytes, std::min(head.len + 1, room)) &&
         (head.len >= room || start[head.len] == '\0');
}

void FunctionNamer::prefetchNames(const NotedFrame& frame) noexcept {
  if (const auto* code = memory_.inPlace<zend_op_array>(frame.function)) {
    __builtin_prefetch(loadRacy(code->function_name));
    __builtin_prefetch(loadRacy(code->scope));
    __builtin_prefetch(loadRacy(code->filename));
  }
}

// A template is one function, whatever blocks, macros and closures it was compiled to.
std::optional<NamedFunction> FunctionNamer::name(const NotedFrame& frame) noexcept {
  std::optional<NamedFunction> named = nameCode(frame);
  if (named && !named->text.file.empty()) {
    named->fromTemplate = sources_.templates().find(named->text.file, named->text.className);
    if (named->fromTemplate != Templates::Number::kNone) {
      const Template& source = sources_.templates()[named->fromTemplate];
      named->text = {FunctionKind::kUser, source.name, {}, source.path, 1};
      named->lifetime = std::max(named->lifetime, Lifetime::kRequest);
    }
  }
  return named;
}

std::optional<NamedFunction> FunctionNamer::nameCode(const NotedFrame& frame) noexcept {
  name_.clear();
  class_.clear();
  file_.clear();
  if (frame.kind == kScriptFrame) {
    return nameScript(frame.function);
  }
  if (frame.kind == kPlacedClosureFrame) {
    return namePlacedClosure(frame);
  }
  if (frame.kind == kPlacedScriptFrame) {
    return namePlacedScript(frame);
  }
  if (frame.kind == kFleetingBuiltInFrame) {
    return nameFleetingBuiltIn(frame);
  }
  // The shorter of the two kinds of function, which share their first fields.
  const auto function = memory_.read<zend_internal_function>(frame.function);
  if (!function) {
    return std::nullopt;
  }
  // This one is made for each call and freed at its end, which overwrites its type.
  if (function->scope == zend_ce_closure &&
      function->function_name == ZSTR_KNOWN(ZEND_STR_MAGIC_INVOKE)) {
    return NamedFunction{{FunctionKind::kInternal, "Closure::__invoke", "Closure"}};
  }
  if (function->type != ZEND_INTERNAL_FUNCTION && function->type != ZEND_USER_FUNCTION) {
    return std::nullopt;
  }
  // A frame shows the trampoline of __call only for the moment before it shows __call itself.
  const bool trampoline = (function->fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE) != 0;
  if (function->function_name == nullptr || (trampoline && function->type == ZEND_USER_FUNCTION)) {
    const bool builtIn = !trampoline && function->type == ZEND_INTERNAL_FUNCTION;
    return NamedFunction{{}, builtIn ? Lifetime::kRequest : Lifetime::kNow};
  }
  return function->type == ZEND_USER_FUNCTION ? nameUser(frame) : nameInternal(frame, *function);
}

// A script that has returned is freed at once. That overwrites its type and flags, but until the
// memory is used again the rest is intact.
std::optional<NamedFunction> FunctionNamer::nameScript(std::uintptr_t address) noexcept {
  const auto code = memory_.read<zend_op_array>(address);
  if (!code || code->function_name != nullptr || code->num_args != 0 || code->last == 0 ||
      code->line_start > 1 || !readFile(code->filename)) {
    return std::nullopt;
  }
  name_ << file_.view();
  NamedFunction named = withCode(FunctionKind::kScript, *code);
  named.lastLine = kAnyLine;
  named.lifetime = Lifetime::kRequest;  // the compile hook forgets an address that it reuses
  return named;
}

std::optional<NamedFunction> FunctionNamer::nameUser(const NotedFrame& frame) noexcept {
  const auto code = memory_.read<zend_op_array>(frame.function);
  if (!code || code->last == 0 || code->line_start > code->line_end) {
    return std::nullopt;
  }
  const bool closure = frame.kind == kClosureFrame || (code->fn_flags & ZEND_ACC_CLOSURE) != 0;
  if ((closure && !isWholeCopy(memory_, frame.function, *code)) || !readFile(code->filename)) {
    return std::nullopt;
  }
  if (isAnonymous(memory_, *code)) {
    nameClosure(code->line_start, numberOnLine(*code));
  } else if (looksAnonymous(*code) ||
             !readName(code->scope, code->function_name, numberOnLine(*code))) {
    return std::nullopt;
  }

  NamedFunction named = withCode(FunctionKind::kUser, *code);
  if (frame.kind != kClosureFrame) {
    const bool isShared = memory_.lastsUntilOpcacheRestarts(frame.function);
    named.lifetime = closure ? Lifetime::kNow : isShared ? Lifetime::kOpcache : Lifetime::kRequest;
    return named;
  }
  if (!isNotedClosure(memory_, frame, *code)) {
    return std::nullopt;
  }
  const bool identityIsUnique = runTimeCacheOf(memory_, *code) == frame.identity &&
                                code->cache_size != 0 &&
                                (code->fn_flags & ZEND_ACC_HEAP_RT_CACHE) == 0;
  named.lifetime = identityIsUnique ? Lifetime::kRequest : Lifetime::kUntilCompile;
  return named;
}

std::optional<NamedFunction> FunctionNamer::namePlacedClosure(const NotedFrame& frame) noexcept {
  if (!readFile(reinterpret_cast<const zend_string*>(frame.identity))) {
    return std::nullopt;
  }
  nameClosure(frame.detail, static_cast<std::uint32_t>(frame.function));
  return NamedFunction{.text = {FunctionKind::kUser, name_.view(), {}, file_.view(), frame.detail},
                       .opcodes = {frame.position, frame.position != 0 ? 1U : 0U},
                       .lastLine = kAnyLine};
}

std::optional<NamedFunction> FunctionNamer::namePlacedScript(const NotedFrame& frame) noexcept {
  if (!readFile(reinterpret_cast<const zend_string*>(frame.identity))) {
    return std::nullopt;
  }
  return NamedFunction{.text = {FunctionKind::kScript, file_.view(), {}, file_.view(), 1},
                       .opcodes = {frame.position, 1},
                       .lastLine = kAnyLine};
}

void FunctionNamer::nameClosure(std::uint32_t line, std::uint32_t number) noexcept {
  name_ << "{closure:" << file_.view() << ":" << line;
  name_.closePlace(number);
}

std::optional<NamedFunction> FunctionNamer::nameFleetingBuiltIn(const NotedFrame& frame) noexcept {
  // Any other name is freed with the function. The closure of a missing method has such a name, and
  // leads only to __call.
  const auto* name = reinterpret_cast<const zend_string*>(frame.identity);
  if (!isInterned(memory_, name)) {
    return frame.detail != 0 ? std::optional(NamedFunction{}) : std::nullopt;
  }
  if (!readName(reinterpret_cast<const zend_class_entry*>(frame.function), name)) {
    return std::nullopt;
  }
  return NamedFunction{{FunctionKind::kInternal, name_.view(), class_.view()}};
}

std::optional<NamedFunction> FunctionNamer::nameInternal(
    const NotedFrame& frame, const zend_internal_function& function) noexcept {
  // One that was made for a call or a closure, and not noted as such, has taken this memory since.
  // PDO's drivers have methods whose names are not interned, but those last.
  if (frame.kind == kClosureFrame ||
      (function.fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_CALL_VIA_TRAMPOLINE)) != 0 ||
      (function.scope == nullptr && !isInterned(memory_, function.function_name)) ||
      !readName(function.scope, function.function_name)) {
    return std::nullopt;
  }
  // A class of the program gets its own copy of each internal method that it inherits.
  return NamedFunction{
      {FunctionKind::kInternal, name_.view(), class_.view()},
      memory_.outlivesRequests(frame.function) ? Lifetime::kProcess : Lifetime::kRequest};
}

// An eval's name, or that of a file included again, is freed with the last of its code.
bool FunctionNamer::readFile(const zend_string* file) noexcept {
  if (isInterned(memory_, file, true)) {
    return file_.append(memory_, file);
  }
  if (const std::string_view recent = sources_.nameAt(addressOf(file)); !recent.empty()) {
    file_ << recent;
    return true;
  }
  const auto hash = memory_.read<zend_ulong>(addressOf(file) + offsetof(zend_string, h));
  return hash.value_or(0) != 0 && file_.append(memory_, file) && sources_.has(file_.view());
}

bool FunctionNamer::readName(const zend_class_entry* scope, const zend_string* name,
                             std::uint32_t number) noexcept {
  if (scope != nullptr) {
    const auto className =
        memory_.read<std::uintptr_t>(addressOf(scope) + offsetof(zend_class_entry, name));
    if (!className || !name_.append(memory_, reinterpret_cast<const zend_string*>(*className))) {
      return false;
    }
    // An anonymous class is "class@anonymous", a NUL, its place, and a $counter that varies.
    const std::string_view raw = name_.view();
    if (const std::size_t nul = raw.find('\0'); nul != raw.npos) {
      const std::string_view place = raw.substr(nul + 1);
      class_ << "{" << raw.substr(0, nul) << ":" << place.substr(0, place.rfind('$'));
      class_.closePlace(number);
    } else {
      class_ << raw;
    }
    name_.clear();
    name_ << class_.view() << "::";
  }
  return name_.append(memory_, name);
}

NamedFunction FunctionNamer::withCode(FunctionKind kind, const zend_op_array& code) const noexcept {
  return {.text = {kind, name_.view(), class_.view(), file_.view(), code.line_start},
          .opcodes = opcodesOf(code),
          .lastLine = code.line_end};
}

}  // namespace hotframe::php
