#include "daemon/symbols/jit_name.h"

#include <re2/re2.h>

#include <array>
#include <charconv>
#include <deque>

namespace hotframe {
namespace {

using enum JitTier;
using Runtime = JitRuntime;

// A pattern's groups may be called name, class, file, line and tier. The first form to match wins.
struct Form {
  Runtime runtime;
  JitTier tier;  // unless the tier group says otherwise
  const char* pattern;
};

#define V8_CODE R"((?:JS|LazyCompile|Function|Script|Eval|InterpretedFunction):)"
#define V8_TIER R"((?P<tier>[~^+*]?)'?)"
#define V8_LINE R"(:(?P<line>\d+)(?::\d+)?)"
#define PHP_CODE R"((?P<name>(?P<file>(?:/|\w+://).*|.*\.php)|(?P<class>[^{]*?)::.*|.*))"

constexpr auto kForms = std::to_array<Form>({
    {Runtime::kPhp, kStub, R"((?i:jit)\$\$(?P<name>trace_exit)_\d+)"},
    {Runtime::kPhp, kStub, R"((?i:jit)\$\$(?P<name>.+))"},
    {Runtime::kPhp, kStub, R"((?P<name>ESCAPE)-\d+-\d+)"},
    {Runtime::kPhp, kFunction, R"(JIT\$)" PHP_CODE},
    {Runtime::kPhp, kTrace, R"(TRACE-[\d-]+\$)" PHP_CODE R"(\$(?P<line>\d+))"},

    {Runtime::kWasm, kUnknown, V8_CODE R"((?P<name>.*?)(?:-\d+)?-(?P<tier>liftoff|turbofan))"},
    {Runtime::kWasm, kUnknown, R"(JSC-Wasm(?P<tier>BBQ|OMG): (?:<\?>\.)?(?P<name>.*))"},
    {Runtime::kWasm, kCompiled, R"((?P<name>wasm\[\d+\]::function\[\d+\].*))"},

    // Names and paths can both hold spaces, so look first for a space before what starts a path.
    {Runtime::kV8, kUnknown,
     V8_CODE V8_TIER R"((?P<name>.*?) (?P<file>(?:/|node:|native |\w+://).*?))" V8_LINE},
    {Runtime::kV8, kUnknown, V8_CODE V8_TIER R"((?P<name>.*) (?P<file>.*?))" V8_LINE},
    {Runtime::kV8, kUnknown, V8_CODE V8_TIER "(?P<name>.*)"},
    {Runtime::kV8, kBuiltin, "Builtin:(?P<name>.*)"},
    {Runtime::kV8, kInterpreter, "BytecodeHandler:(?P<name>.*)"},
    {Runtime::kV8, kRegExp, R"(RegExp(?:\.[<>] ?|:)(?P<name>.*))"},
    {Runtime::kV8, kStub, "(?:Stub|Handler|Callback|(?:Keyed)?(?:Load|Store)IC):(?P<name>.*)"},

    // The hash of a function's source is all that there is to tell it from its namesakes.
    {Runtime::kJavaScriptCore, kUnknown,
     R"(JSC-(?P<tier>Baseline|DFG|FTL): (?P<name>.*?)(?P<file>#\w{6})?)"},
    {Runtime::kJavaScriptCore, kRegExp, "JSC-YarrJIT: /?(?P<name>.*?)/?"},
    {Runtime::kJavaScriptCore, kInterpreter, R"(JSC-(?P<name>LLInt\w*: .*))"},
    {Runtime::kJavaScriptCore, kStub, R"(JSC-(?P<name>\w+: .*))"},

    {Runtime::kDotNet, kStub, R"(stub<\d+> (?P<name>.*))"},
    {Runtime::kDotNet, kCompiled,
     R"(.*? \[(?P<file>[^\] ]+)\] (?P<name>(?P<class>.*?)::.*\))(?:\[(?P<tier>\w+)\])?)"},

    {Runtime::kJvm, kInterpreter, "(?P<name>Interpreter)"},
    {Runtime::kJvm, kCompiled, R"([\w.$\[\]]+ (?P<name>(?P<class>[^ (]+)\.[^ .(]+\(.*\)))"},
    {Runtime::kJvm, kStub,
     R"((?P<name>StubRoutines.*|I2C/C2I adapters.*|.* Runtime1 stub|_\w+_Java|\w+Blob|)"
     R"([iv]table chunks|jni_fast_\w+))"},
});

constexpr auto kTierWords = std::to_array<std::pair<std::string_view, JitTier>>({
    {"~", kInterpreter},
    {"^", kBaseline},
    {"+", kMaglev},
    {"*", kOptimized},
    {"liftoff", kBaseline},
    {"turbofan", kOptimized},
    {"BBQ", kBaseline},
    {"OMG", kOptimized},
    {"Baseline", kBaseline},
    {"DFG", kDfg},
    {"FTL", kFtl},
    {"MinOptJitted", kBaseline},
    {"QuickJitted", kBaseline},
    {"InstrumentedTier", kBaseline},
    {"Optimized", kOptimized},
    {"OptimizedTier1", kOptimized},
    {"OptimizedTier1OSR", kOptimized},
    {"InstrumentedTierOptimized", kOptimized},
    {"PreJIT", kPrecompiled},
    {"ReadyToRun", kPrecompiled},
});

// Names are bytes, and may hold line breaks.
RE2::Options byteOptions() {
  RE2::Options options(RE2::Latin1);
  options.set_dot_nl(true);
  return options;
}

const std::deque<RE2>& patterns() {
  static const std::deque<RE2> compiled = [] {
    std::deque<RE2> all;
    for (const Form& form : kForms) {
      all.emplace_back(form.pattern, byteOptions());
    }
    return all;
  }();
  return compiled;
}

JitName build(const Form& form, const RE2& pattern, const re2::StringPiece* groups) {
  const auto group = [&](const char* name) {
    const auto found = pattern.NamedCapturingGroups().find(name);
    return found == pattern.NamedCapturingGroups().end() ? "" : std::string(groups[found->second]);
  };
  JitName result{form.runtime, form.tier, {group("name"), group("file"), group("class")}};
  Function& function = result.function;
  const std::string tier = group("tier");
  for (const auto& [word, meaning] : kTierWords) {
    result.tier = word == tier ? meaning : result.tier;
  }
  const std::string line = group("line");
  std::from_chars(line.data(), line.data() + line.size(), result.line);
  function.firstLine = result.tier == kTrace ? 0 : result.line;

  if (form.runtime == Runtime::kJvm) {
    // A generated class has a serial number and an address, which differ from run to run.
    static const RE2 kGenerated(R"((\$\d+)?[/.]0x[0-9a-f]{8,})", byteOptions());
    RE2::GlobalReplace(&function.name, kGenerated, "");
    RE2::GlobalReplace(&function.className, kGenerated, "");
  }
  if (function.name.empty()) {
    function.name = "(anonymous)";
  } else if (function.name == function.file) {
    function.kind = FunctionKind::kScript;
  } else if (form.tier == kStub || form.tier == kBuiltin || form.tier == kInterpreter) {
    function.kind = FunctionKind::kInternal;
  }
  return result;
}

}  // namespace

JitName classify(std::string_view name) {
  std::array<re2::StringPiece, 6> groups;
  for (std::size_t i = 0; i < kForms.size(); ++i) {
    const RE2& pattern = patterns()[i];
    if (pattern.Match({name.data(), name.size()}, 0, name.size(), RE2::ANCHOR_BOTH, groups.data(),
                      pattern.NumberOfCapturingGroups() + 1)) {
      return build(kForms[i], pattern, groups.data());
    }
  }
  return {.function = {std::string(name)}};
}

std::string_view nameOf(JitRuntime runtime) {
  constexpr std::array kNames{"", "php", "v8", "jsc", "jvm", "dotnet", "wasm"};
  static_assert(kNames.size() == static_cast<std::size_t>(Runtime::kWasm) + 1);
  return kNames[static_cast<std::size_t>(runtime)];
}

}  // namespace hotframe
