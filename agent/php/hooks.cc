#include "agent/php/hooks.h"

#include <atomic>
#include <cstring>

#include "agent/php/calls/program_text.h"
#include "agent/php/frameworks/frameworks.h"
#include "agent/php/request_life.h"

namespace hotframe::php {
namespace {

decltype(zend_compile_file) previousCompileFile;
decltype(zend_compile_string) previousCompileString;
decltype(gc_collect_cycles) previousCollectCycles;
std::atomic<bool> engineWorkHooked;
std::atomic<bool> mayHaveFileCache = true;

template <typename Result, typename... Arguments>
[[gnu::noinline]] Result runUnmarkingOnBailout(std::atomic<std::uintptr_t>& mark,
                                               Result (*work)(Arguments...),
                                               Arguments... arguments) {
  volatile Result result{};
  zend_try { result = work(arguments...); }
  zend_catch {
    mark.store(EngineWork::kNone, std::memory_order_relaxed);
    zend_bailout();
  }
  zend_end_try();
  return result;
}

// Shows the work as a frame on top of the present one for as long as it runs. A bailout leaves
// the frames where they are, so a mark on one of those matches no later frame.
template <typename Result, typename... Arguments>
Result runMarked(std::atomic<std::uintptr_t>& mark, Result (*work)(Arguments...),
                 Arguments... arguments) {
  const std::uintptr_t outer = mark.load(std::memory_order_relaxed);
  const zend_execute_data* frame = EG(current_execute_data);
  mark.store(addressOf(frame), std::memory_order_relaxed);
  const Result result =
      frame != nullptr ? work(arguments...) : runUnmarkingOnBailout(mark, work, arguments...);
  mark.store(outer, std::memory_order_relaxed);
  return result;
}

// Reading the name of a script from opcache would miss the caches, for each of hundreds of files.
bool isFromSharedMemory(const zend_op_array& script) {
  return script.refcount == nullptr && !mayHaveFileCache.load(std::memory_order_relaxed);
}

[[gnu::noinline]] void rememberName(zend_string* file) {
  if ((GC_FLAGS(file) & IS_STR_PERMANENT) == 0) {
    // A hash tells it from a copy, for as long as it lives.
    zend_string_hash_val(file);
    currentThread().sourceNames().remember(view(file), addressOf(file));
  }
}

zend_op_array* remembered(zend_op_array* script) {
  if (script != nullptr && !isFromSharedMemory(*script)) {
    rememberName(script->filename);
  }
  return script;
}

template <typename... Arguments>
[[gnu::noinline]] zend_op_array* compileUnsampled(zend_op_array* (*previous)(Arguments...),
                                                  Arguments... arguments) {
  currentThread().jobs().wakeIfWorkerHasLeft();
  return remembered(previous(arguments...));
}

// The compiler is what reuses the memory of scripts that have returned, so notes are read first.
template <typename... Arguments>
zend_op_array* compile(zend_op_array* (*previous)(Arguments...), Arguments... arguments) {
  RequestLife& life = currentThread();
  agent::Sampler* sampler = life.sampler();
  if (sampler == nullptr) {
    return compileUnsampled(previous, arguments...);
  }
  sampler->takeSamples();
  life.engineWork().scripts.compilerStarts();
  zend_op_array* script = remembered(runMarked(life.engineWork().compile, previous, arguments...));
  if (script != nullptr && life.sampler() != nullptr) {
    life.engineWork().scripts.loaded(addressOf(script));
    life.reader().scriptLoaded(*script);
  }
  return script;
}

// The daemon holds samples back for a late route, which delays `top`. Outside web requests it does
// so only for a program that can be seen to name routes.
[[gnu::noinline]] void lookForRoutes(std::string_view source) {
  currentThread().withSampler([&](agent::Sampler& sampler) {
    constexpr std::string_view kCall = "hotframe_route";
    if (sampler.work().method.empty() && !sampler.expectsRoutes() &&
        memmem(source.data(), source.size(), kCall.data(), kCall.size()) != nullptr) {
      sampler.expectRoutes();
    }
  });
}

// Only here is the path known with its symlinks resolved as PHP resolved them.
[[gnu::noinline]] void primaryScriptLoaded(std::string_view path) {
  if (path.starts_with('/')) {
    currentThread().withSampler([&](agent::Sampler& sampler) { sampler.setScript(path); });
  }
}

// This runs for each of a request's hundreds of files, so all that is rare is kept out of line.
[[gnu::flatten]] zend_op_array* onCompileFile(zend_file_handle* file, int type) {
  // FPM opens its script beforehand, which clears the flag. An auto_prepend_file comes unopened.
  const bool primary = file->primary_script ||
                       (EG(current_execute_data) == nullptr && file->type != ZEND_HANDLE_FILENAME);
  zend_op_array* script = compile(previousCompileFile, file, type);
  if (script == nullptr) {
    return nullptr;
  }
  if (file->buf != nullptr) {
    lookForRoutes({file->buf, file->len});
  }
  if (primary) {
    primaryScriptLoaded(view(script->filename));
  }
  scriptLoaded(*script);
  frameworkFileLoaded(*script, view(file->filename));
  return script;
}

// The arguments differ between releases.
template <typename... Arguments>
zend_op_array* onCompileString(zend_string* source, Arguments... arguments) {
  zend_op_array* script = compile(previousCompileString, source, arguments...);
  lookForRoutes(view(source));
  currentThread().sourceNames().templates().codeEvaluated(view(source));
  currentThread().withSampler([&](agent::Sampler& sampler) {
    const auto alone = sampler.tryToExcludeReaders();
    if (script != nullptr && alone) {
      currentThread().reader().nameNow(*script, sampler.functionSink());
    }
  });
  return script;
}

int onCollectCycles() {
  // It frees closures, and may unmap their memory.
  currentThread().takeSamples();
  return runMarked(currentThread().engineWork().gc, previousCollectCycles);
}

}  // namespace

void installEngineWorkHooks() noexcept {
  if (!engineWorkHooked.load(std::memory_order_relaxed) && !engineWorkHooked.exchange(true)) {
    const zend_ini_entry* fileCache = iniEntry("opcache.file_cache");
    mayHaveFileCache = fileCache == nullptr || !view(fileCache->value).empty();
    installHook(zend_compile_file, onCompileFile, previousCompileFile);
    installHook(zend_compile_string, onCompileString, previousCompileString);
    installHook(gc_collect_cycles, onCollectCycles, previousCollectCycles);
  }
}

void removeEngineWorkHooks() noexcept {
  if (engineWorkHooked.exchange(false)) {
    removeHook(zend_compile_file, onCompileFile, previousCompileFile);
    removeHook(zend_compile_string, onCompileString, previousCompileString);
    removeHook(gc_collect_cycles, onCollectCycles, previousCollectCycles);
  }
}

}  // namespace hotframe::php
