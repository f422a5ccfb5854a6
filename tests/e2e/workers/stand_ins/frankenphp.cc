// A program that embeds PHP as FrankenPHP's worker mode does: each thread runs one script, which
// takes requests with frankenphp_handle_request(). Its signals are set up as Go's are.
//
// Takes PHP's settings, a script and a number of threads, which is 1 unless PHP is thread-safe.
// Each line of its input is a request: a method, a URI and an id.

// clang-format off
#include <php.h>
#include <SAPI.h>
#include <php_main.h>
#include <php_variables.h>
#include <zend_exceptions.h>
// clang-format on

#include <csignal>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#ifdef ZTS
ZEND_TSRMLS_CACHE_DEFINE()
#endif

namespace {

struct Request {
  std::string method;
  std::string uri;
  std::string id;
};

thread_local Request request;
thread_local bool isFirstWait = true;
thread_local bool inputHasEnded = false;

void describeRequest() {
  SG(server_context) = &request;
  SG(sapi_headers).http_response_code = 200;
  SG(request_info).request_method = inputHasEnded ? nullptr : request.method.c_str();
  SG(request_info).request_uri = inputHasEnded ? nullptr : request.uri.data();
}

void finishRequest() {
  php_output_end_all();
  php_output_deactivate();
  sapi_deactivate();
  SG(server_context) = nullptr;
}

void waitForRequest() {
  static std::mutex input;
  const std::lock_guard lock(input);
  inputHasEnded = !(std::cin >> request.method >> request.uri >> request.id);
}

void ZEND_FASTCALL zif_frankenphp_handle_request(zend_execute_data* execute_data,
                                                 zval* return_value) {
  zend_fcall_info call{};
  zend_fcall_info_cache handler{};
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "f", &call, &handler) == FAILURE) {
    return;
  }
  if (std::exchange(isFirstWait, false)) {
    finishRequest();
  }
  waitForRequest();
  describeRequest();
  php_output_activate();
  sapi_activate();
  zend_string* name = ZSTR_KNOWN(ZEND_STR_AUTOGLOBAL_SERVER);
  static_cast<zend_auto_global*>(zend_hash_find_ptr(CG(auto_globals), name))
      ->auto_global_callback(name);
  if (inputHasEnded) {
    RETURN_FALSE;
  }
  zval ignored{};
  call.retval = &ignored;
  zend_call_function(&call, &handler);
  if (EG(exception) != nullptr && zend_is_unwind_exit(EG(exception))) {
    zend_bailout();
  } else if (EG(exception) != nullptr) {
    zend_exception_error(EG(exception), E_ERROR);
  }
  finishRequest();
  RETURN_TRUE;
}

// clang-format off
ZEND_BEGIN_ARG_INFO(kCallback, 0)
  ZEND_ARG_INFO(0, callback)
ZEND_END_ARG_INFO()

const zend_function_entry kFunctions[] = {ZEND_FE(frankenphp_handle_request, kCallback) ZEND_FE_END};

zend_module_entry serverModule = {
  STANDARD_MODULE_HEADER, "frankenphp", kFunctions, nullptr, nullptr, nullptr, nullptr, nullptr, "1",
  STANDARD_MODULE_PROPERTIES};
// clang-format on

// The script starts again if a request has ended it.
void runWorker(const char* script) {
  std::vector<char> signalStack(32 << 10);
  const stack_t stack{.ss_sp = signalStack.data(), .ss_flags = 0, .ss_size = signalStack.size()};
  sigaltstack(&stack, nullptr);
#ifdef ZTS
  ts_resource(0);
  ZEND_TSRMLS_CACHE_UPDATE();
#endif
  while (!inputHasEnded) {
    request = {"GET", "/worker.php", ""};
    isFirstWait = true;
    describeRequest();
    php_request_startup();
    zend_file_handle file;
    zend_stream_init_filename(&file, script);
    file.primary_script = true;
    php_execute_script(&file);
    zend_destroy_file_handle(&file);
    php_request_shutdown(nullptr);
  }
#ifdef ZTS
  ts_free_thread();
#endif
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  sigaltstack(&none, nullptr);
}

sapi_module_struct describeServer(char* settings) {
  static std::string name = "frankenphp";
  sapi_module_struct server{};
  server.name = server.pretty_name = name.data();
  server.ub_write = [](const char* text, std::size_t size) {
    return static_cast<std::size_t>(write(STDOUT_FILENO, text, size));
  };
  server.getenv = [](const char*, std::size_t) -> char* { return nullptr; };
  server.sapi_error = zend_error;
  server.send_headers = [](sapi_headers_struct*) -> int { return SAPI_HEADER_SENT_SUCCESSFULLY; };
  server.read_post = [](char*, std::size_t) -> std::size_t { return 0; };
  server.read_cookies = []() -> char* { return nullptr; };
  server.register_server_variables = [](zval* variables) {
    php_register_variable("REQUEST_URI", request.uri.c_str(), variables);
    php_register_variable("HTTP_X_REQUEST_ID", request.id.c_str(), variables);
  };
  server.php_ini_ignore = 1;
  server.ini_entries = settings;
  return server;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  struct sigaction preempt {};
  preempt.sa_sigaction = [](int, siginfo_t*, void*) {};
  preempt.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) {
    sigaction(number, &preempt, nullptr);
  }
  sigaction(SIGURG, &preempt, nullptr);
#ifdef ZTS
  php_tsrm_startup();
  ZEND_TSRMLS_CACHE_UPDATE();
#endif
#ifdef ZEND_SIGNALS
  zend_signal_startup();
#endif
  sapi_module_struct server = describeServer(arguments[1]);
  sapi_startup(&server);
  server.ini_entries = arguments[1];
#if PHP_VERSION_ID >= 80200
  php_module_startup(&server, &serverModule);
#else
  php_module_startup(&server, &serverModule, 1);
#endif
#ifdef ZTS
  std::vector<std::jthread> workers(std::stoul(arguments[3]));
  for (std::jthread& worker : workers) {
    worker = std::jthread(runWorker, arguments[2]);
  }
  workers.clear();
#else
  runWorker(arguments[2]);
#endif
  php_module_shutdown();
  sapi_shutdown();
#ifdef ZTS
  tsrm_shutdown();
#endif
}
