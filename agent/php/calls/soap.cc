// SoapClient, which has an HTTP client of its own. Each of its requests goes through one method.

#include "agent/php/calls/call_hooks.h"
#include "agent/php/calls/drivers.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

// The client does not tell the status, but a fault is the first element in the body.
bool isSoapFault(std::string_view answer) {
  constexpr std::size_t kSearchedBytes = 8192;
  answer = answer.substr(0, kSearchedBytes);
  for (bool isInBody = false; !answer.empty();) {
    route::takeUntil(answer, '<');
    std::string_view name = answer.substr(0, answer.find_first_of("> \t\r\n/"));
    name.remove_prefix(name.find(':') + 1);
    if (std::exchange(isInBody, name == "Body")) {
      return name == "Fault";
    }
  }
  return false;
}

void onSoapRequest(Call& call) {
  const agent::UrlShape url(call.text(1), &call.state().pathWords);
  const CallSite site = call.locate({CallKind::kHttp, url.request("POST"), url.server});
  agent::CallAmount amount = call.run(site);
  amount.failed = Z_TYPE(call.result()) != IS_STRING || isSoapFault(Call::textOf(call.result()));
  Call::add(site, amount);
}

}  // namespace

void watchSoap(CallHooks& hooks) { hooks.add("soapclient::__dorequest", onSoapRequest); }

}  // namespace hotframe::php
