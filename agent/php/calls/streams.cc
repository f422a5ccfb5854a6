// http:// and https:// streams, and the peers of sockets that clients written in PHP wait for.

#include "agent/php/calls/call_hooks.h"
#include "agent/php/calls/drivers.h"

// After PHP's own headers. It does not say itself that it is C.
extern "C" {
#include <ext/standard/file.h>
}

#include "agent/core/calls/server_name.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

bool opensUrl(const zend_execute_data& frame) noexcept {
  const std::string_view path =
      ZEND_CALL_NUM_ARGS(&frame) > 0 ? Call::textOf(*ZEND_CALL_ARG(&frame, 1)) : "";
  return path.size() > 7 && route::toLower(path[0]) == 'h' &&
         (route::isListed(path.substr(0, 7), "http://") ||
          route::isListed(path.substr(0, 8), "https://"));
}

php_stream* streamOf(const zval& value) {
  const bool isStream =
      Z_TYPE(value) == IS_RESOURCE &&
      (Z_RES_TYPE(value) == php_file_le_stream() || Z_RES_TYPE(value) == php_file_le_pstream());
  return isStream ? static_cast<php_stream*>(Z_RES_VAL(value)) : nullptr;
}

// A file can seek, and a socket cannot.
bool usesSocket(const zend_execute_data& frame) noexcept {
  const php_stream* stream =
      ZEND_CALL_NUM_ARGS(&frame) > 0 ? streamOf(*ZEND_CALL_ARG(&frame, 1)) : nullptr;
  return stream != nullptr && stream->ops->seek == nullptr;
}

// Resources are numbered anew in each request, and apart from objects.
std::uint64_t keyOfStream(const Call& call, const zval& stream) {
  return std::uint64_t{1} << 63 | std::uint64_t{call.state().request} << 32 |
         static_cast<std::uint32_t>(Z_RES_HANDLE(stream));
}

php_stream_context* contextOf(const Call& call) {
  php_stream_context* context = FG(default_context);
  for (std::uint32_t index = 1; index < call.argumentCount(); ++index) {
    const zval& value = call.argument(index);
    if (Z_TYPE(value) == IS_RESOURCE && Z_RES_TYPE(value) == php_le_stream_context()) {
      context = static_cast<php_stream_context*>(Z_RES_VAL(value));
    }
  }
  return context;
}

CallSite locateUrl(Operation& opening, std::string_view url, php_stream_context* context) {
  const zval* option =
      context != nullptr ? php_stream_context_get_option(context, "http", "method") : nullptr;
  const std::string_view method = option != nullptr ? Call::textOf(*option) : "";
  const agent::UrlShape shape(url, &opening.state().pathWords);
  return opening.locate(
      {CallKind::kHttp, shape.request(method.empty() ? "GET" : method), shape.server});
}

// Such a stream opens only for its headers, or with the option ignore_errors. The last status line
// counts.
bool hasErrorStatus(const php_stream& stream) {
  bool isError = false;
  if (Z_TYPE(stream.wrapperdata) == IS_ARRAY) {
    zval* header = nullptr;
    ZEND_HASH_FOREACH_VAL(Z_ARR(stream.wrapperdata), header) {
      if (std::string_view line = Call::textOf(*header); line.starts_with("HTTP/")) {
        route::takeUntil(line, ' ');
        isError = line >= "400";
      }
    }
    ZEND_HASH_FOREACH_END();
  }
  return isError;
}

// The function's time has that of reading the body, and the wrapper sees the status.
void onUrl(Call& call) {
  const CallSite site = locateUrl(call, call.text(0), contextOf(call));
  UrlOpening& opening = call.state().opening;
  opening = {EG(current_execute_data)};
  const void* const frame = opening.frame;
  agent::CallAmount amount = call.run(site);
  // The program may have a wrapper of its own, or PHP may allow no URLs.
  if (std::exchange(opening.frame, nullptr) == frame) {
    return;
  }
  amount.failed = amount.failed || opening.hadErrorStatus;
  Call::add(site, amount);
  if (streamOf(call.result()) != nullptr) {
    call.state().handles[keyOfStream(call, call.result())] = {.last = site};
  }
}

decltype(php_stream_wrapper_ops::stream_opener) plainUrlOpener;

// It counts the requests that no hook expects, such as for a WSDL or an XML entity.
template <typename... Rest>
php_stream* openUrl(php_stream_wrapper* wrapper, const char* url, const char* mode, int options,
                    zend_string** path, php_stream_context* context, Rest... rest) {
  php_stream* stream = nullptr;
  watchWork([&] { stream = plainUrlOpener(wrapper, url, mode, options, path, context, rest...); },
            [&](Operation& open) {
              UrlOpening& opening = open.state().opening;
              if (opening.frame != nullptr && opening.frame == EG(current_execute_data)) {
                opening.frame = nullptr;
                open.pass();
                opening.hadErrorStatus = stream != nullptr && hasErrorStatus(*stream);
                return;
              }
              const CallSite site = locateUrl(open, url, context);
              agent::CallAmount amount = open.run(site);
              amount.failed = stream == nullptr || hasErrorStatus(*stream);
              Operation::add(site, amount);
            });
  return stream;
}

// PHP's own is read-only, so a copy takes its place.
void watchUrlWrappers() {
  static php_stream_wrapper_ops operations;
  static php_stream_wrapper copy;
  HashTable* wrappers = php_stream_get_url_stream_wrappers_hash_global();
  const auto* plain =
      static_cast<php_stream_wrapper*>(zend_hash_str_find_ptr(wrappers, ZEND_STRL("http")));
  if (plain == nullptr || plain == &copy) {
    return;
  }
  operations = *plain->wops;
  plainUrlOpener = operations.stream_opener;
  operations.stream_opener = openUrl;
  copy = *plain;
  copy.wops = &operations;
  for (const std::string_view scheme : {"http", "https"}) {
    zval* entry = zend_hash_str_find(wrappers, scheme.data(), scheme.size());
    if (entry != nullptr && Z_PTR_P(entry) == plain) {
      Z_PTR_P(entry) = &copy;
    }
  }
}

void passAsSocket(Call& call, std::string_view peer) {
  agent::CallRecorder* calls = Call::recorder();
  call.passAs(calls != nullptr ? calls->names().socketMarker(peer, call.state().names)
                               : agent::FunctionId::kNone);
}

void onSocketConnect(Call& call) {
  std::string peer = agent::serverName(call.text(0), call.label().empty() ? 0 : call.number(1));
  passAsSocket(call, peer);
  if (streamOf(call.result()) != nullptr) {
    call.state().handles[keyOfStream(call, call.result())] = {.target = std::move(peer)};
  }
}

void onSocketUse(Call& call) {
  if (const Handle* stream = call.state().handles.find(keyOfStream(call, call.argument(0)))) {
    if (stream->target.empty()) {
      call.resume(stream->last);
    } else {
      passAsSocket(call, stream->target);
    }
  }
}

}  // namespace

void watchStreams(CallHooks& hooks) {
  watchUrlWrappers();
  hooks.add(
      "copy file file_get_contents fopen get_headers get_meta_tags getimagesize md5_file readfile "
      "sha1_file simplexml_load_file domdocument::load domdocument::loadhtmlfile xmlreader::open "
      "splfileobject::__construct imagecreatefromgif imagecreatefromjpeg imagecreatefrompng "
      "imagecreatefromwebp",
      onUrl, "", opensUrl);
  hooks.add("stream_socket_client", onSocketConnect);
  hooks.add("fsockopen pfsockopen", onSocketConnect, "with a port");
  hooks.add(
      "feof fgetc fgetcsv fgets fpassthru fread fscanf fwrite stream_copy_to_stream "
      "stream_get_contents stream_get_line stream_socket_enable_crypto stream_socket_recvfrom "
      "stream_socket_sendto",
      onSocketUse, "", usesSocket);
}

}  // namespace hotframe::php
