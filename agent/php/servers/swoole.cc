// Swoole and OpenSwoole. Their libraries export the callbacks of a switch between coroutines. They
// give no sign when they call the program, so the agent sets the interrupt flag where that may come
// next, and PHP answers it before the callback's first line.

#include <dlfcn.h>

#include <functional>

#include "agent/php/calls/call_hooks.h"
#include "agent/php/calls/drivers.h"
#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"
#include "agent/php/servers/servers.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

using SwooleCallback = void (*)(void* coroutine);
constexpr std::uint32_t kUsualStatus = 200;
constexpr std::uint32_t kRedirectStatus = 302;
constexpr std::uint32_t kUnansweredStatus = 500;

struct {
  void* library;
  std::string_view space;  // what its symbols start with
  zend_class_entry* request;
  zend_class_entry* response;
  decltype(zend_class_entry::create_object) createRequest;
  std::atomic<zend_object_free_obj_t> freeRequest;
  std::atomic<zend_object_free_obj_t> freeResponse;
  decltype(zend_interrupt_function) usualInterrupt;
  decltype(zend_interrupt_function) ownInterrupt;
  std::array<SwooleCallback, 3> onSwitch;
  bool (*hasLoop)();
  // Some releases take the function by value, which is passed in the same way.
  void (*defer)(const std::function<void(void*)>&, void*);
} swoole;

thread_local bool expectsCallback = false;
thread_local bool isServing = false;

// Requests

std::string_view builtInOnTop() {
  const zend_execute_data* frame = EG(current_execute_data);
  return frame != nullptr && frame->func != nullptr && !ZEND_USER_CODE(frame->func->type)
             ? view(frame->func->common.function_name)
             : "";
}

// After the script, the loop runs with no frame.
bool isInLoop() {
  return currentThread().strands().isInScript() &&
         (EG(current_execute_data) == nullptr ||
          route::isListed(builtInOnTop(), "start wait rshutdown swoole_event_wait"));
}

// Coroutine\Http\Server has a coroutine for each connection.
bool isInConnection() { return builtInOnTop() == "onAccept"; }

void expectCallback() {
  expectsCallback = true;
  raise(EG(vm_interrupt));
}

// Anywhere else, an interrupt could harm what the JIT has compiled.
void expectNoCallback() {
  if (std::exchange(expectsCallback, false) && !isRaised(EG(timed_out))) {
    lower(EG(vm_interrupt));
  }
}

void goOn() {
  Strands& strands = currentThread().strands();
  if (isInLoop() || isInConnection()) {
    strands.rest();
    expectCallback();
  } else {
    strands.follow();
  }
}

// Nothing else tells when a callback without a coroutine has returned.
void restBeforeLoopWaits() {
  if (swoole.hasLoop != nullptr && swoole.defer != nullptr && swoole.hasLoop()) {
    swoole.defer(
        [](void* /*nothing*/) {
          if (isProfiled() && isInLoop()) {
            currentThread().strands().release();
            goOn();
          }
        },
        nullptr);
  }
}

zend_object* createRequest(zend_class_entry* type) {
  if (isProfiled() && (isInLoop() || isInConnection())) {
    expectCallback();
  }
  return swoole.createRequest(type);
}

// The callback has returned.
void freeRequest(zend_object* request) {
  Strands& strands = currentThread().strands();
  if (const Strands::Span* span = strands.ownSpan(); span != nullptr && span->request == request) {
    strands.release();
    goOn();
  }
  swoole.freeRequest.load()(request);
}

void freeResponse(zend_object* response) {
  Strands& strands = currentThread().strands();
  if (Strands::Span* span = strands.find(response)) {
    span->status = span->awaitsAnswer && span->status == 0 ? kUnansweredStatus : span->status;
    strands.end(*span);
    goOn();
  }
  swoole.freeResponse.load()(response);
}

void onStatus(LiveFrame call, const zval* /*result*/) noexcept {
  if (Strands::Span* span = currentThread().strands().find(call.self().object())) {
    span->status = static_cast<std::uint32_t>(call.argument(0).number());
  }
}

void onAnswer(LiveFrame call, const zval* /*result*/) noexcept {
  Strands& strands = currentThread().strands();
  Strands::Span* span = strands.find(call.self().object());
  if (span == nullptr) {
    return;
  }
  if (call.method() == "redirect") {
    const auto given = static_cast<std::uint32_t>(call.argument(1).number());
    span->status = given != 0 ? given : kRedirectStatus;
  }
  span->status = span->status != 0 ? span->status : kUsualStatus;
  span->awaitsAnswer = call.method() == "write";
  if (span->isReleased && !span->awaitsAnswer) {
    strands.end(*span);
    strands.follow();
  }
}

bool beginSwooleRequest(LiveFrame callback) {
  const Value request = callback.passed(0);
  const zend_object* response = callback.passed(1).object();
  if (request.object() == nullptr || request.object()->ce != swoole.request ||
      response == nullptr || response->ce != swoole.response) {
    return false;
  }
  RequestLife& life = currentThread();
  if (life.strands().find(response) != nullptr) {
    return false;
  }
  const Value server = request.property("server");
  std::string uri(server["request_uri"].text());
  if (server["query_string"].exists()) {
    uri.append("?").append(server["query_string"].text());
  }
  const Value headers = request.property("header");
  const agent::RequestIds ids = life.configuration().settings().idHeaders.read(
      [&](std::string_view name, std::string_view) { return headers[name].text(); });
  Strands::Span* span =
      life.strands().beginRequest({server["request_method"].text(), uri, ids}, response);
  if (span != nullptr) {
    span->request = request.object();
    span->awaitsAnswer = true;
    wrapObjectHandler(*span->request, &zend_object_handlers::free_obj, freeRequest,
                      swoole.freeRequest);
    wrapObjectHandler(*response, &zend_object_handlers::free_obj, freeResponse,
                      swoole.freeResponse);
  }
  return span != nullptr;
}

// Coroutines

// Swoole's own takes any interrupt for its scheduler's, and switches.
void filterInterrupt(zend_execute_data* frame) {
  (expectsCallback ? swoole.usualInterrupt : swoole.ownInterrupt)(frame);
}

// The key of the strand that a coroutine goes back to.
const void* originOf(const void* coroutine) { return static_cast<const char*>(coroutine) + 1; }

enum SwooleSwitch : std::size_t { kYield, kResume, kClose };

template <SwooleSwitch kSwitch>
void onCoroutineSwitch(void* coroutine) {
  Strands& strands = currentThread().strands();
  expectNoCallback();
  if (kSwitch == kClose || (kSwitch == kYield && isInConnection())) {
    currentThread().takeSamples();
    strands.release();
  }
  if (kSwitch != kClose) {
    strands.leave(kSwitch == kYield ? coroutine : originOf(coroutine));
  }
  swoole.onSwitch[kSwitch](coroutine);
  strands.enter(kSwitch == kResume ? coroutine : originOf(coroutine));
  goOn();
}

// One of C++, whose first name starts with the library's.
void* swooleSymbol(std::string_view before, std::string_view name, std::string_view after) {
  const std::string whole = std::string(swoole.space).append(name);
  const std::string symbol = std::string(before) + std::to_string(whole.size()) + whole;
  return dlsym(swoole.library, (symbol + std::string(after)).c_str());
}

// Each thread may have its own.
template <SwooleSwitch kSwitch>
SwooleCallback* slotOf() {
  constexpr std::array kHookNames{"9Coroutine8on_yieldE", "9Coroutine9on_resumeE",
                                  "9Coroutine8on_closeE"};
  thread_local void* const slot = swooleSymbol("_ZN", "", kHookNames[kSwitch]);
  return static_cast<SwooleCallback*>(slot);
}

template <SwooleSwitch kSwitch>
void wrapSwitch() {
  if (SwooleCallback* slot = slotOf<kSwitch>(); *slot != onCoroutineSwitch<kSwitch>) {
    swoole.onSwitch[kSwitch] = std::exchange(*slot, onCoroutineSwitch<kSwitch>);
  }
}

// Swoole sets its callbacks and its interrupt function whenever it starts a loop.
void onCoroutineStart(void* coroutine) {
  RequestLife& life = currentThread();
  if (!isProfiled()) {
    return;
  }
  RequestLife::guarded([] {
    wrapSwitch<kYield>();
    wrapSwitch<kResume>();
    wrapSwitch<kClose>();
  });
  followCurlOfSwoole();
  if (zend_interrupt_function != filterInterrupt) {
    swoole.ownInterrupt = std::exchange(zend_interrupt_function, filterInterrupt);
  }
  if (const zend_function* bottom = EG(current_execute_data)->func;
      bottom->type == ZEND_INTERNAL_FUNCTION && bottom->common.function_name == nullptr) {
    life.engineWork().coroutineBottom.store(addressOf(bottom), std::memory_order_relaxed);
  }
  const bool isFromScript = life.strands().isInScript();
  life.strands().leave(originOf(coroutine));
  life.strands().spawn();
  // This also takes a tick that came before Swoole had its interrupt function.
  if (isFromScript) {
    expectCallback();
  } else {
    life.strands().follow();
  }
}

// A task worker has no event loop to tell when a task is done, so its wait is known by its name.
void beforeServing(LiveFrame call) noexcept {
  currentThread().withSampler([&](agent::Sampler& sampler) {
    sampler.becomeScript();
    sampler.setIdleFunction(call.className() == R"(Swoole\Server)" ? R"(Swoole\Server::start)"
                                                                   : R"(OpenSwoole\Server::start)");
  });
  if (isProfiled()) {
    isServing = true;
    goOn();
  }
}

// Each of a server's processes makes its own, after it has run some callbacks.
void onLoopStart(void* /*loop*/) {
  // So do the server's threads, which are not PHP's.
  if (isServing && isProfiled() && isInLoop()) {
    goOn();
  }
}

void afterHooksChange(LiveFrame /*call*/, const zval* /*result*/) noexcept { followCurlOfSwoole(); }

void watchSwooleClasses(const std::string& space) {
  lookAfter<afterHooksChange, 1>(space + R"(\runtime::enablecoroutine)");
  lookAfter<afterHooksChange, 2>(space + R"(\runtime::sethookflags)");
  swoole.request = builtInClass(space + R"(\http\request)");
  swoole.response = builtInClass(space + R"(\http\response)");
  if (swoole.request == nullptr || swoole.response == nullptr) {
    return;
  }
  swoole.createRequest = std::exchange(swoole.request->create_object, createRequest);
  const std::string response = space + R"(\http\response::)";
  lookAfter<onStatus, 1>(response + "status");
  lookAfter<onStatus, 2>(response + "setstatuscode");
  lookAfter<onAnswer, 1>(response + "end");
  lookAfter<onAnswer, 2>(response + "write");
  lookAfter<onAnswer, 3>(response + "sendfile");
  lookAfter<onAnswer, 4>(response + "redirect");
  lookAfter<onAnswer, 5>(response + "detach");
  lookAfter<onAnswer, 6>(response + "upgrade");
  lookBefore<beforeServing, 1>(space + R"(\server::start)");
  lookBefore<beforeServing, 2>(space + R"(\http\server::start)");
  lookBefore<beforeServing, 3>(space + R"(\websocket\server::start)");
}

}  // namespace

void noticeSwooleCallback() noexcept {
  if (swoole.request != nullptr && std::exchange(expectsCallback, false)) {
    RequestLife::guarded([] {
      if (!beginSwooleRequest(LiveFrame::top())) {
        currentThread().strands().follow();
      }
      if (currentThread().strands().isInScript()) {
        restBeforeLoopWaits();
      }
    });
  }
}

void watchSwoole() noexcept {
  constexpr int kCoroutineStart = 3;
  constexpr int kLoopStart = 5;
  const bool isOpen = loadedModule("openswoole") != nullptr;
  const zend_module_entry* module = loadedModule(isOpen ? "openswoole" : "swoole");
  if (module == nullptr || view(sapi_module.name) != "cli") {
    return;
  }
  RequestLife::guarded([&] {
    swoole.library = module->handle != nullptr ? module->handle : RTLD_DEFAULT;
    // Older releases of OpenSwoole have Swoole's symbols.
    void* addHook = dlsym(swoole.library, "openswoole_add_hook");
    swoole.space = addHook != nullptr ? "openswoole" : "swoole";
    addHook = addHook != nullptr ? addHook : dlsym(swoole.library, "swoole_add_hook");
    if (addHook != nullptr && slotOf<kYield>() != nullptr && slotOf<kResume>() != nullptr &&
        slotOf<kClose>() != nullptr) {
      swoole.usualInterrupt = zend_interrupt_function;
      const auto add = reinterpret_cast<void (*)(int, SwooleCallback, int)>(addHook);
      add(kCoroutineStart, onCoroutineStart, 1);
      add(kLoopStart, onLoopStart, 1);
      void* defer = swooleSymbol("_Z", "_event_defer", "RKSt8functionIFvPvEES0_");
      defer =
          defer != nullptr ? defer : swooleSymbol("_Z", "_event_defer", "St8functionIFvPvEES0_");
      swoole.defer = reinterpret_cast<decltype(swoole.defer)>(defer);
      swoole.hasLoop = reinterpret_cast<bool (*)()>(swooleSymbol("_Z", "_event_is_available", "v"));
      watchSwooleClasses(module->name);
    }
  });
}

}  // namespace hotframe::php
