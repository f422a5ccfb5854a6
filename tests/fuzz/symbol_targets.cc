// A perf map or jitdump as it grows: the file is followed after each field. A number stands for
// filling that brings the next field to the edge of the reader's window.
#include <hotframe_jit.h>

#include "daemon/symbols/jit_frame.h"
#include "daemon/symbols/jitdump_reader.h"
#include "daemon/symbols/symbol_file.h"
#include "daemon/text/escape.h"
#include "tests/fuzz/fields.h"
#include "tests/fuzz/memory_file.h"
#include "tests/unit/agent/scratch_folder.h"

namespace hotframe::fuzz {
namespace {

void useTable(CodeTable& table) {
  for (const Code& code : table.list()) {
    for (const std::uint64_t address : {code.start, code.start + code.size - 1}) {
      const auto found = table.find(address);
      insist(!found || address - found->start < found->size,
             "code holds the address it was found by");
      table.find(address, code.since);
    }
    frameOf(code, code.start + code.size / 2);
    for (std::uint32_t i = 0; i < code.lineCount; ++i) {
      insist(code.line(i).offset < code.size, "a line lies within its code");
    }
  }
  table.forget(kLatest);
}

bool sameCode(const Code& a, const Code& b) {
  return std::tie(a.start, a.size, a.name, a.lineCount) ==
         std::tie(b.start, b.size, b.name, b.lineCount);
}

bool runSymbols(std::string_view input) {
  MemoryFile file;
  SymbolFile followed(file.copy());
  CodeTable table;
  bool filled = false;
  for (const Field& field : splitFields(input)) {
    if (field.number && *field.number % 64 == 37 && !std::exchange(filled, true)) {
      file.append(std::string(Window::kBytes - *field.number / 64 % 1024, 'x'));
    }
    file.append(field.bytes);
    followed.follow([&](const auto& change) { change(table); });
  }
  followed.finish(table);
  for (const std::string& problem : followed.problems()) {
    insist(printable(problem) == problem, "a message is safe to show");
  }

  CodeTable whole;
  SymbolFile(file.copy()).finish(whole);
  const auto pieces = table.listWithOverwritten();
  insist(std::ranges::equal(pieces, whole.listWithOverwritten(), sameCode),
         "a file gives the same however it grew");
  useTable(table);
  return !pieces.empty() && followed.problems().empty();
}

// Of PHP, V8, JavaScriptCore, the JVM, .NET and a WebAssembly runtime.
constexpr std::array kJitNames{"TRACE-3$App\\Cart::total$12",
                               "JIT$App\\main",
                               "JS:*render /app/view.js:10:3",
                               "Builtin:ArrayPush",
                               "JSC-FTL: hot#AbCdEf:[0x7f00->0x7f10, FTLFunctionCall, 54]",
                               "int Hot.sum(int[], java.lang.String)",
                               "int32 [App] App.Cart::Total(int32)[OptimizedTier1]",
                               "wasm[0]::function[7]::fib"};

std::string writtenByLibrary(std::uint64_t output, std::size_t first) {
  const agent::ScratchFolder folder;
  const hotframe_jit_options options{sizeof options, output, nullptr, folder.path().c_str()};
  hotframe_jit* jit = nullptr;
  insist(hotframe_jit_open(&options, &jit) == 0, "the library opens");
  const std::array<hotframe_jit_line, 3> lines{{{0, 10, 1, "a.js"}, {4, 11}, {8, 2, 0, "b.js"}}};
  for (const std::size_t i : {first, first + 1}) {
    const hotframe_jit_code code{sizeof code,
                                 kJitNames.at(i),
                                 0x1000 + 12 * (i - first),
                                 16,
                                 nullptr,
                                 lines.data(),
                                 lines.size(),
                                 "frame",
                                 5,
                                 "hdr",
                                 3};
    insist(hotframe_jit_load(jit, &code) == 0, "the library takes the code");
  }
  hotframe_jit_move(jit, 0x100c, 0x2000);
  insist(hotframe_jit_close(jit) == 0, "the library writes its file");
  return contentOf(std::filesystem::directory_iterator(folder.path())->path());
}

template <std::uint64_t kOutput>
Seeds symbolSeeds() {
  Seeds seeds;
  for (std::size_t i = 0; i < kJitNames.size(); i += 2) {
    const std::string bytes = writtenByLibrary(kOutput, i);
    const std::size_t cut = bytes.size() * i / kJitNames.size();
    seeds.push_back(
        joinFields({{Field::kRaw, bytes.substr(0, cut)}, {Field::kRaw, bytes.substr(cut)}}));
  }
  return seeds;
}

}  // namespace

Target perfMapTarget() {
  return {"perf_map", runSymbols, symbolSeeds<HOTFRAME_JIT_PERF_MAP>, true};
}
Target jitdumpTarget() { return {"jitdump", runSymbols, symbolSeeds<HOTFRAME_JIT_JITDUMP>, true}; }

}  // namespace hotframe::fuzz
