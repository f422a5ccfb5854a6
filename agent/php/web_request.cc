#include "agent/php/web_request.h"

#include "agent/php/engine.h"

namespace hotframe::php {
namespace {

// `name` ends in a NUL.
std::string_view serverVariable(std::string_view name) {
  return sapi_module.getenv == nullptr ? "" : view(sapi_module.getenv(name.data(), name.size()));
}

std::string_view header(std::string_view /*name*/, std::string_view variable) {
  if (sapi_module.getenv != nullptr) {
    return serverVariable(variable);
  }
  // PHP's own web server shows headers only in $_SERVER.
  zend_is_auto_global(ZSTR_KNOWN(ZEND_STR_AUTOGLOBAL_SERVER));
  const zval* server = &PG(http_globals)[TRACK_VARS_SERVER];
  const zval* value = Z_TYPE_P(server) == IS_ARRAY
                          ? zend_hash_str_find(Z_ARRVAL_P(server), variable.data(), variable.size())
                          : nullptr;
  return value != nullptr && Z_TYPE_P(value) == IS_STRING ? view(Z_STR_P(value)) : "";
}

// `text` ends in a NUL.
int statusAfter(std::string_view text, std::size_t start) {
  return start < text.size() ? std::atoi(&text[start]) : 0;
}

int statusInHeaders() {
  constexpr std::string_view kName = "Status:";
  for (const auto* item = SG(sapi_headers).headers.head; item != nullptr; item = item->next) {
    const char* text = reinterpret_cast<const sapi_header_struct*>(item->data)->header;
    if (strncasecmp(text, kName.data(), kName.size()) == 0) {
      return statusAfter(text, kName.size());
    }
  }
  return 0;
}

decltype(sapi_module.send_headers) plainSendHeaders;
void (*reportSentStatus)(std::uint32_t);

int onSendHeaders(sapi_headers_struct* headers) {
  reportSentStatus(statusToBeSent());
  return plainSendHeaders(headers);
}

}  // namespace

agent::Sampler::WebRequest currentWebRequest(const agent::IdHeaders& idHeaders) {
  const std::string_view method = view(SG(request_info).request_method);
  if (method.empty()) {
    return {};
  }
  // Under FPM and Apache, request_info has the script that the URI was rewritten to.
  std::string_view uri = serverVariable("REQUEST_URI");
  uri = uri.empty() ? view(SG(request_info).request_uri) : uri;
  return {method, uri.empty() ? "/" : uri, idHeaders.read(header)};
}

// There are three ways to set a status, and each server API ranks them in its own way.
std::uint32_t statusToBeSent() noexcept {
  const int code = SG(sapi_headers).http_response_code;
  const std::string_view line = view(SG(sapi_headers).http_status_line);
  const int inLine = statusAfter(line, line.find(' '));
  const std::string_view server = view(sapi_module.name);
  int status = 0;
  if (server == "fpm-fcgi" || server == "cgi-fcgi") {
    status = code != 200 && inLine != 0 ? inLine : statusInHeaders();
  } else if (server == "cli-server") {
    status = inLine;
  }
  return static_cast<std::uint32_t>(status > 0 ? status : code > 0 ? code : 200);
}

void watchSentStatus(void (*onSent)(std::uint32_t status)) noexcept {
  reportSentStatus = onSent;
  if (sapi_module.send_headers != nullptr && sapi_module.send_headers != onSendHeaders) {
    installHook(sapi_module.send_headers, onSendHeaders, plainSendHeaders);
  }
}

}  // namespace hotframe::php
