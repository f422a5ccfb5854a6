// FrankenPHP's worker mode. Its script is one request to PHP, and each call of
// frankenphp_handle_request() waits for a client's and activates only the server API for it.

#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"
#include "agent/php/servers/servers.h"
#include "agent/php/web_request.h"

namespace hotframe::php {
namespace {

constexpr std::string_view kHandleRequest = "frankenphp_handle_request";

decltype(sapi_module.activate) plainActivate;
decltype(sapi_module.deactivate) plainDeactivate;
decltype(sapi_module.register_server_variables) plainServerVariables;

bool isInWorker() {
  const zend_execute_data* frame = EG(current_execute_data);
  return isProfiled() && frame != nullptr && frame->func != nullptr &&
         view(frame->func->common.function_name) == kHandleRequest;
}

// A made-up request has started the script. Outside worker mode the function only throws.
int onDeactivate() {
  if (RequestLife& life = currentThread(); isInWorker()) {
    if (life.strands().ownSpan() != nullptr) {
      life.strands().release();
      life.strands().follow();
    } else {
      life.strands().follow();
      life.withSampler([](agent::Sampler& sampler) { sampler.becomeScript(); });
      life.strands().rest();
    }
  }
  return plainDeactivate != nullptr ? plainDeactivate() : SUCCESS;
}

int onActivate() {
  if (RequestLife& life = currentThread(); isInWorker()) {
    life.statusSent(0);
    // There is none when the server stops.
    if (const agent::Sampler::WebRequest request = currentWebRequest({}); !request.method.empty()) {
      life.strands().beginRequest(request);
    }
  }
  return plainActivate != nullptr ? plainActivate() : SUCCESS;
}

// It shows a request's headers nowhere else.
void onVariables(zval* variables) {
  plainServerVariables(variables);
  RequestLife& life = currentThread();
  life.withSampler([&](agent::Sampler& sampler) {
    if (!sampler.work().method.empty()) {
      sampler.setIds(life.configuration().settings().idHeaders.read(
          [&](std::string_view, std::string_view name) { return Value(variables)[name].text(); }));
    }
  });
}

void beforeHandling(LiveFrame /*call*/) noexcept {
  if (isProfiled()) {
    currentThread().strands().rest();
  }
}

void afterHandling(LiveFrame /*call*/, const zval* /*result*/) noexcept {
  if (isProfiled()) {
    currentThread().strands().follow();
  }
}

}  // namespace

void watchFrankenPhp() noexcept {
  if (builtInFunction(kHandleRequest) != nullptr && sapi_module.activate != onActivate) {
    lookBefore<beforeHandling>(kHandleRequest);
    lookAfter<afterHandling>(kHandleRequest);
    installHook(sapi_module.activate, onActivate, plainActivate);
    installHook(sapi_module.deactivate, onDeactivate, plainDeactivate);
    installHook(sapi_module.register_server_variables, onVariables, plainServerVariables);
  }
}

}  // namespace hotframe::php
