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

std::string_view methodOf(const Call& call) {
  php_stream_context* context = FG(default_context);
  for (std::uint32_t index = 1; index < call.argumentCount(); ++index) {
    const zval& value = call.argument(index);
    if (Z_TYPE(value) == IS_RESOURCE && Z_RES_TYPE(value) == php_le_stream_context()) {
      context = static_cast<php_stream_context*>(Z_RES_VAL(value));
    }
  }
  const zval* method =
      context != nullptr ? php_stream_context_get_option(context, "http", "method") : nullptr;
  return method != nullptr && !Call::textOf(*method).empty() ? Call::textOf(*method) : "GET";
}

// Such a stream opens only with the option ignore_errors. The last status line counts.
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

void onUrl(Call& call) {
  const CallSite site = call.locate({CallKind::kHttp, call.text(0), methodOf(call)});
  agent::CallAmount amount = call.run(site);
  const php_stream* opened = streamOf(call.result());
  amount.failed = amount.failed || (opened != nullptr && hasErrorStatus(*opened));
  Call::add(site, amount);
  if (opened != nullptr) {
    call.state().handles[keyOfStream(call, call.result())] = {.last = site};
  }
}

void passAsSocket(Call& call, std::string_view peer) {
  agent::CallRecorder* calls = Call::recorder();
  call.passAs(calls != nullptr ? calls->names().socketMarker(peer) : agent::FunctionId::kNone);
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
