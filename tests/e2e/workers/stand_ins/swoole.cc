// An extension that has what the agent meets in Swoole: coroutines with the same exported
// callbacks, bottom frame and interrupt function, its copies of curl's functions, and enough of an
// HTTP server and client for the tests' program.

#include <netinet/in.h>
#include <php.h>
#include <poll.h>
#include <ucontext.h>

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <span>
#include <sstream>
#include <utility>
#include <vector>

#ifdef ZTS
ZEND_TSRMLS_CACHE_DEFINE()
#endif

using Callback = void (*)(void*);

// NOLINTBEGIN(readability-identifier-naming): the agent looks for these symbols
namespace swoole {
struct __attribute__((visibility("default"))) Coroutine {
  static Callback on_yield;
  static Callback on_resume;
  static Callback on_close;
};
Callback Coroutine::on_yield;
Callback Coroutine::on_resume;
Callback Coroutine::on_close;
}  // namespace swoole
// NOLINTEND(readability-identifier-naming)

namespace {

using Clock = std::chrono::steady_clock;

struct Stacks {
  zend_vm_stack page;
  zval* top;
  zval* end;
  zend_execute_data* frame;
  ucontext_t native;
};

struct Task {
  Stacks own;
  Stacks origin;
  Task* outer;
  zval function;
  std::span<zval> arguments;
  bool isDone;
  std::vector<char> memory;
};

Callback onStart;
Task* current;
std::vector<std::function<void(void*)>> deferred;
std::multimap<Clock::time_point, Task*> sleepers;
zend_function bottomFunction;
decltype(zend_interrupt_function) plainInterrupt;
zend_class_entry* requestClass;
zend_class_entry* responseClass;
zval onRequest;
bool usesCoroutines = true;
std::vector<std::pair<zend_internal_function*, zif_handler>> curlFunctions;

void exchangeStacks(Stacks& from, const Stacks& to) {
  from.page = std::exchange(EG(vm_stack), to.page);
  from.top = std::exchange(EG(vm_stack_top), to.top);
  from.end = std::exchange(EG(vm_stack_end), to.end);
  from.frame = std::exchange(EG(current_execute_data), to.frame);
}

void callFunction(zval& function, std::span<zval> arguments) {
  zval ignored{};
  call_user_function(nullptr, nullptr, &function, &ignored,
                     static_cast<std::uint32_t>(arguments.size()), arguments.data());
}

void switchTo(Task* task) {
  task->outer = std::exchange(current, task);
  swapcontext(&task->origin.native, &task->own.native);
  current = task->outer;
  if (task->isDone) {
    swoole::Coroutine::on_close(task);
    delete task;
  }
}

void sleepFor(Clock::duration time) {
  sleepers.emplace(Clock::now() + time, current);
  swoole::Coroutine::on_yield(current);
  swapcontext(&current->own.native, &current->origin.native);
}

void runTask() {
  Task& task = *current;
  zend_vm_stack page = zend_vm_stack_new_page(8192, nullptr);
  auto* bottom = new (page->top) zend_execute_data{};
  bottom->func = &bottomFunction;
  exchangeStacks(task.origin, {page, page->top + ZEND_CALL_FRAME_SLOT, page->end, bottom, {}});
  if (onStart != nullptr) {
    onStart(&task);
  }
  callFunction(task.function, task.arguments);
  zval_ptr_dtor(&task.function);
  zend_vm_stack_destroy();
  exchangeStacks(task.own, task.origin);
  task.isDone = true;
}

void startTask(zval& function, std::span<zval> arguments) {
  if (swoole::Coroutine::on_yield == nullptr) {
    using swoole::Coroutine;
    Coroutine::on_yield = [](void*) { exchangeStacks(current->own, current->origin); };
    Coroutine::on_resume = [](void* task) {
      exchangeStacks(static_cast<Task*>(task)->origin, static_cast<Task*>(task)->own);
    };
    Coroutine::on_close = [](void*) {};
    for (const auto& [original, handler] : curlFunctions) {
      original->handler = handler;
    }
    plainInterrupt = std::exchange(zend_interrupt_function, [](zend_execute_data* frame) {
      if (current != nullptr) {
        sleepFor({});
      }
      if (plainInterrupt != nullptr) {
        plainInterrupt(frame);
      }
    });
  }
#ifdef ZEND_CHECK_STACK_LIMIT
  EG(stack_limit) = nullptr;
#endif
  auto* task = new Task{};
  ZVAL_COPY(&task->function, &function);
  task->arguments = arguments;
  task->memory.resize(1 << 20);
  getcontext(&task->own.native);
  task->own.native.uc_stack = {task->memory.data(), 0, task->memory.size()};
  task->own.native.uc_link = &task->origin.native;
  makecontext(&task->own.native, runTask, 0);
  switchTo(task);
}

zval& slotOf(const zval& object, int index) { return *OBJ_PROP_NUM(Z_OBJ(object), index); }

void serve(int client) {
  std::array<char, 4096> text{};
  std::ignore = read(client, text.data(), text.size() - 1);
  std::istringstream words(text.data());
  std::string method;
  std::string uri;
  std::string id;
  words >> method >> uri;
  while (words >> id && id != "X-Request-Id:") {
  }
  words >> id;
  std::array<zval, 2> objects{};
  auto& [request, response] = objects;
  object_init_ex(&request, requestClass);
  object_init_ex(&response, responseClass);
  array_init(&slotOf(request, 0));
  add_assoc_string(&slotOf(request, 0), "request_method", method.c_str());
  add_assoc_string(&slotOf(request, 0), "request_uri", uri.c_str());
  array_init(&slotOf(request, 1));
  add_assoc_string(&slotOf(request, 1), "x-request-id", id.c_str());
  ZVAL_LONG(&slotOf(response, 0), client);
  ZVAL_LONG(&slotOf(response, 1), 200);
  (usesCoroutines ? startTask : callFunction)(onRequest, objects);
  zval_ptr_dtor(&request);
  zval_ptr_dtor(&response);
}

zval& argument(zend_execute_data* call, int index) { return *ZEND_CALL_ARG(call, index + 1); }

int listener;

void ZEND_FASTCALL listenAt(zend_execute_data* call, zval* /*result*/) {
  const auto port = static_cast<std::uint16_t>(Z_LVAL(argument(call, 1)));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  listener = socket(AF_INET, SOCK_STREAM, 0);
  std::ignore = bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address);
  listen(listener, 64);
}

void ZEND_FASTCALL runLoop(zend_execute_data* /*call*/, zval* /*result*/) {
  for (;;) {
    for (const auto& function : std::exchange(deferred, {})) {
      function(nullptr);
    }
    pollfd waiting{listener, POLLIN, 0};
    if (poll(&waiting, 1, sleepers.empty() ? -1 : 1) > 0) {
      serve(accept(listener, nullptr, nullptr));
    }
    while (!sleepers.empty() && sleepers.begin()->first <= Clock::now()) {
      Task* task = sleepers.extract(sleepers.begin()).mapped();
      swoole::Coroutine::on_resume(task);
      switchTo(task);
    }
  }
}

void ZEND_FASTCALL answer(zend_execute_data* call, zval* /*result*/) {
  const auto client = static_cast<int>(Z_LVAL(slotOf(call->This, 0)));
  const std::string text = "HTTP/1.0 " + std::to_string(Z_LVAL(slotOf(call->This, 1))) +
                           " -\r\n\r\n" + Z_STRVAL(argument(call, 0));
  std::ignore = write(client, text.data(), text.size());
  close(client);
}

void ZEND_FASTCALL configure(zend_execute_data* call, zval* /*result*/) {
  usesCoroutines =
      zend_is_true(zend_hash_str_find(Z_ARR(argument(call, 0)), ZEND_STRL("enable_coroutine")));
}

void ZEND_FASTCALL setHandler(zend_execute_data* call, zval* /*result*/) {
  ZVAL_COPY(&onRequest, &argument(call, 1));
}

void ZEND_FASTCALL setStatus(zend_execute_data* call, zval* /*result*/) {
  slotOf(call->This, 1) = argument(call, 0);
}

void ZEND_FASTCALL create(zend_execute_data* call, zval* /*result*/) {
  startTask(argument(call, 0), {});
}

void ZEND_FASTCALL nap(zend_execute_data* call, zval* /*result*/) {
  sleepFor(std::chrono::round<Clock::duration>(
      std::chrono::duration<double>(Z_DVAL(argument(call, 0)))));
}

enum ClientSlot { kHost, kPort, kRequestMethod, kStatusCode, kIsDeferred, kSocket };

template <ClientSlot kSlot>
void ZEND_FASTCALL setSlots(zend_execute_data* call, zval* /*result*/) {
  for (int index = 0; index < static_cast<int>(ZEND_CALL_NUM_ARGS(call)); ++index) {
    ZVAL_COPY(&slotOf(call->This, kSlot + index), &argument(call, index));
  }
}

void ZEND_FASTCALL receive(zend_execute_data* call, zval* result) {
  pollfd server{static_cast<int>(Z_LVAL(slotOf(call->This, kSocket))), POLLIN, 0};
  while (poll(&server, 1, 0) == 0) {
    sleepFor(std::chrono::milliseconds(1));
  }
  std::array<char, 4096> text{};
  ZVAL_BOOL(result, read(server.fd, text.data(), text.size() - 1) > 0);
  ZVAL_LONG(&slotOf(call->This, kStatusCode), atoi(&text[sizeof "HTTP/1.0"]));
  close(server.fd);
}

void sendRequest(const std::string& method, zend_execute_data* call, zval* result) {
  const auto port = static_cast<std::uint16_t>(Z_LVAL(slotOf(call->This, kPort)));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  const std::string text = method + " " + Z_STRVAL(argument(call, 0)) + " HTTP/1.0\r\n\r\n";
  const bool isSent =
      connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      write(server, text.data(), text.size()) > 0;
  ZVAL_BOOL(result, isSent);
  ZVAL_LONG(&slotOf(call->This, kSocket), server);
  ZVAL_LONG(&slotOf(call->This, kStatusCode), isSent ? 0 : -1);
  if (isSent && Z_TYPE(slotOf(call->This, kIsDeferred)) != IS_TRUE) {
    receive(call, result);
  }
}

void ZEND_FASTCALL get(zend_execute_data* call, zval* result) { sendRequest("GET", call, result); }

void ZEND_FASTCALL post(zend_execute_data* call, zval* result) {
  sendRequest("POST", call, result);
}

void ZEND_FASTCALL execute(zend_execute_data* call, zval* result) {
  sendRequest(Z_STRVAL(slotOf(call->This, kRequestMethod)), call, result);
}

// clang-format off
ZEND_BEGIN_ARG_INFO_EX(kAny, 0, 0, 0)
  ZEND_ARG_VARIADIC_INFO(0, arguments)
ZEND_END_ARG_INFO()

const zend_function_entry kServer[] = {
  ZEND_FENTRY(__construct, listenAt, kAny, ZEND_ACC_PUBLIC)
  ZEND_FENTRY(set, configure, kAny, ZEND_ACC_PUBLIC)
  ZEND_FENTRY(on, setHandler, kAny, ZEND_ACC_PUBLIC)
  ZEND_FENTRY(start, runLoop, kAny, ZEND_ACC_PUBLIC)
  ZEND_FE_END};
const zend_function_entry kResponse[] = {
  ZEND_FENTRY(status, setStatus, kAny, ZEND_ACC_PUBLIC)
  ZEND_FENTRY(end, answer, kAny, ZEND_ACC_PUBLIC)
  ZEND_FE_END};
const zend_function_entry kCoroutine[] = {
  ZEND_FENTRY(create, create, kAny, ZEND_ACC_PUBLIC | ZEND_ACC_STATIC)
  ZEND_FENTRY(sleep, nap, kAny, ZEND_ACC_PUBLIC | ZEND_ACC_STATIC)
  ZEND_FE_END};
const zend_function_entry kClient[] = {
  ZEND_FENTRY(__construct, setSlots<kHost>, kAny, ZEND_ACC_PUBLIC)
  ZEND_FENTRY(setMethod, setSlots<kRequestMethod>, kAny, ZEND_ACC_PUBLIC)
  ZEND_FENTRY(setDefer, setSlots<kIsDeferred>, kAny, ZEND_ACC_PUBLIC)
  ZEND_FENTRY(get, get, kAny, ZEND_ACC_PUBLIC)
  ZEND_FENTRY(post, post, kAny, ZEND_ACC_PUBLIC)
  ZEND_FENTRY(execute, execute, kAny, ZEND_ACC_PUBLIC)
  ZEND_FENTRY(recv, receive, kAny, ZEND_ACC_PUBLIC)
  ZEND_FE_END};
// clang-format on

void copyCurlFunctions() {
  void* entry = nullptr;
  ZEND_HASH_FOREACH_PTR(CG(function_table), entry) {
    auto* function = static_cast<zend_internal_function*>(entry);
    if (std::string_view(ZSTR_VAL(function->function_name)).starts_with("curl_")) {
      curlFunctions.emplace_back(function, function->handler);
    }
  }
  ZEND_HASH_FOREACH_END();
  for (const auto& [function, handler] : curlFunctions) {
    const std::string name = std::string("swoole_native_") + ZSTR_VAL(function->function_name);
    std::array<zend_function_entry, 2> copy{kClient[0]};
    copy[0].fname = name.c_str();
    copy[0].handler = handler;
    zend_register_functions(nullptr, copy.data(), nullptr, MODULE_PERSISTENT);
  }
}

zend_class_entry* addClass(std::string_view name, const zend_function_entry* methods,
                           zend_class_entry* parent = nullptr,
                           std::initializer_list<std::string_view> properties = {}) {
  zend_class_entry wanted;
  INIT_CLASS_ENTRY_EX(wanted, name.data(), name.size(), methods);
  zend_class_entry* type = zend_register_internal_class_ex(&wanted, parent);
  for (const std::string_view property : properties) {
    zend_declare_property_null(type, property.data(), property.size(), ZEND_ACC_PUBLIC);
  }
  return type;
}

template <std::size_t kKind>
zend_object* createObject(zend_class_entry* type) {
  static zend_object_handlers own = std_object_handlers;
  zend_object* object = zend_objects_new(type);
  object_properties_init(object, type);
  object->handlers = &own;
  return object;
}

zend_result startModule(int /*type*/, int /*number*/) {
#ifdef ZTS
  ZEND_TSRMLS_CACHE_UPDATE();
#endif
  bottomFunction.type = ZEND_INTERNAL_FUNCTION;
  addClass(R"(Swoole\Coroutine)", kCoroutine);
  addClass(R"(Swoole\Http\Server)", nullptr, addClass(R"(Swoole\Server)", kServer));
  addClass(R"(Swoole\Coroutine\Http\Client)", kClient, nullptr,
           {"host", "port", "requestMethod", "statusCode", "isDeferred", "socket"});
  copyCurlFunctions();
  requestClass = addClass(R"(Swoole\Http\Request)", nullptr, nullptr, {"server", "header"});
  responseClass = addClass(R"(Swoole\Http\Response)", kResponse, nullptr, {"fd", "code"});
  requestClass->create_object = createObject<0>;
  responseClass->create_object = createObject<1>;
  return SUCCESS;
}

// clang-format off
zend_module_entry moduleEntry = {
  STANDARD_MODULE_HEADER, "swoole", nullptr, startModule, nullptr, nullptr, nullptr, nullptr, "1",
  STANDARD_MODULE_PROPERTIES};
// clang-format on

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
__attribute__((visibility("default"))) bool swoole_event_is_available() { return true; }

__attribute__((visibility("default"))) void swoole_event_defer(
    const std::function<void(void*)>& function, void* /*data*/) {
  deferred.push_back(function);
}

extern "C" {
__attribute__((visibility("default"))) zend_module_entry* get_module() { return &moduleEntry; }

__attribute__((visibility("default"))) void swoole_add_hook(int type, Callback hook, int /*last*/) {
  constexpr int kCoroutineStart = 3;
  onStart = type == kCoroutineStart ? hook : onStart;
}
}
// NOLINTEND(readability-identifier-naming)
