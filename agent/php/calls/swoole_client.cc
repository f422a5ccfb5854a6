// The coroutine HTTP client of Swoole and OpenSwoole. Its properties tell all about a request.

#include "agent/php/calls/call_hooks.h"
#include "agent/php/calls/drivers.h"
#include "agent/php/frameworks/live_values.h"

namespace hotframe::php {
namespace {

// A handle's `detail`.
constexpr std::uint64_t kAwaitsAnswer = 1;

Value propertyOfClient(const Call& call, std::string_view name) {
  zval client;
  ZVAL_OBJ(&client, call.receiver());
  return Value(&client).property(name);
}

// It is negative if there was no answer, and 0 if the program has deferred the answer.
zend_long statusOfClient(const Call& call) { return propertyOfClient(call, "statusCode").number(); }

bool hasClientFailed(const Call& call) {
  constexpr zend_long kFirstError = 400;
  return call.failed() || statusOfClient(call) >= kFirstError;
}

std::string urlOfClient(const Call& call) {
  const std::string_view host = propertyOfClient(call, "host").text();
  const zend_long port = propertyOfClient(call, "port").number();
  // A path could not be told from that of a Unix socket.
  std::string url(host.starts_with("unix:") ? "localhost" : host);
  if (url.find(':') != url.npos) {
    url = "[" + url + "]";
  }
  if (port != 0 && port != (propertyOfClient(call, "ssl").isTrue() ? 443 : 80)) {
    url += ":" + std::to_string(port);
  }
  return url.append(call.text(0).starts_with('/') ? "" : "/").append(call.text(0));
}

std::string_view methodOfClient(const Call& call) {
  if (!call.label().empty()) {
    return call.label();
  }
  const Value method = propertyOfClient(call, "requestMethod");
  return method.exists()                                  ? method.text()
         : propertyOfClient(call, "requestBody").exists() ? "POST"
                                                          : "GET";
}

void onClientRequest(Call& call) {
  const agent::UrlShape url(urlOfClient(call), &call.state().pathWords);
  const CallSite site =
      call.locate({CallKind::kHttp, url.request(methodOfClient(call)), url.server});
  agent::CallAmount amount = call.run(site);
  amount.failed = hasClientFailed(call);
  Call::add(site, amount);
  Handle& handle = call.newHandle(call.receiver());
  handle.last = site;
  handle.detail = !amount.failed && statusOfClient(call) == 0 ? kAwaitsAnswer : 0;
}

// It also waits for a WebSocket's messages, which answer no call.
void onClientAnswer(Call& call) {
  if (std::exchange(call.handle().detail, 0) == kAwaitsAnswer) {
    const CallSite site = call.handle().last;
    agent::CallAmount amount = call.run(site, 0);
    amount.failed = hasClientFailed(call);
    Call::add(site, amount);
  }
}

void watchClientIn(CallHooks& hooks, const std::string& space) {
  const std::string client = space + R"(\coroutine\http\client::)";
  hooks.add(client + "get", onClientRequest, "GET");
  hooks.add(client + "upgrade", onClientRequest, "GET");
  hooks.add(client + "post", onClientRequest, "POST");
  hooks.add(client + "execute", onClientRequest);
  hooks.add(client + "download", onClientRequest);
  hooks.add(client + "recv", onClientAnswer);
  watchCurlOfSwoole(hooks, space + "_native_");
}

}  // namespace

void watchSwooleClient(CallHooks& hooks) { watchClientIn(hooks, "swoole"); }

void watchOpenSwooleClient(CallHooks& hooks) { watchClientIn(hooks, "openswoole"); }

}  // namespace hotframe::php
