// RoadRunner's workers, and so Octane's on it. A request begins when the worker parses its query,
// and has ended when the worker next waits for its server.

#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"
#include "agent/php/servers/servers.h"
#include "proto/route_words.h"

namespace hotframe::php {
namespace {

constexpr std::string_view kRoadRunnerWorker = R"(Spiral\RoadRunner\Worker)";
constexpr std::string_view kHttpWorker = R"(Spiral\RoadRunner\Http\HttpWorker)";
// From a relay's built-in function to the worker's method.
constexpr int kRelayDepth = 8;

bool isInRelay(LiveFrame call) {
  return call.caller().className().starts_with(R"(Spiral\Goridge\)") && isProfiled();
}

// Calls to the server's plugins use a relay too.
bool waitsForWork(LiveFrame call) {
  return isInRelay(call) && call.nearest(kRoadRunnerWorker, 3).method() == "waitPayload";
}

void beforeRelayReads(LiveFrame call) noexcept {
  if (waitsForWork(call)) {
    currentThread().strands().release();
    currentThread().strands().rest();
  }
}

void afterRelayReads(LiveFrame call, const zval* /*result*/) noexcept {
  if (waitsForWork(call)) {
    currentThread().strands().follow();
  }
}

std::string_view headerIn(Value headers, std::string_view wanted) {
  if (headers.array() != nullptr && !wanted.empty()) {
    const zend_string* name = nullptr;
    const zval* values = nullptr;
    ZEND_HASH_FOREACH_STR_KEY_VAL(const_cast<zend_array*>(headers.array()), name, values) {
      if (std::ranges::equal(view(name), wanted, {}, route::toLower, route::toLower)) {
        return Value(values).at(0).text();
      }
    }
    ZEND_HASH_FOREACH_END();
  }
  return {};
}

// The URL has its scheme and host.
void beginRelayed(Value method, Value url, Value headers) {
  Strands& strands = currentThread().strands();
  if (method.text().empty() || !isProfiled()) {
    return;
  }
  std::string_view uri = url.text();
  if (const std::size_t host = uri.find("://"); !uri.starts_with('/') && host != uri.npos) {
    uri.remove_prefix(std::min(uri.find_first_of("/?", host + 3), uri.size()));
  }
  if (strands.ownSpan() == nullptr) {
    strands.beginRequest({method.text(), uri.empty() ? "/" : uri});
  }
  const agent::RequestIds ids = currentThread().configuration().settings().idHeaders.read(
      [&](std::string_view name, std::string_view) { return headerIn(headers, name); });
  currentThread().withSampler([&](auto& sampler) { sampler.setIds(ids); });
}

// The server sends JSON or protobuf.
void onQuery(LiveFrame call) noexcept {
  if (call.caller().className() == kHttpWorker) {
    const Value context = call.caller().variable("context");
    const Value message = call.caller().variable("message");
    beginRelayed(context["method"], context["uri"], context["headers"]);
    beginRelayed(message.property("method"), message.property("uri"), {});
  }
}

// The headers of a protobuf message can be read only now. With protobuf's extension, so can the
// rest.
void onServerVariables(LiveFrame call) noexcept {
  if (call.caller().is(R"(Spiral\RoadRunner\Http\PSR7Worker)", "timeFloat")) {
    const Value request = call.caller().caller().variable("request");
    beginRelayed(request.property("method"), request.property("uri"), request.property("headers"));
  }
}

void beforeRelayWrites(LiveFrame call) noexcept {
  constexpr std::uint32_t kServerError = 500;
  Strands::Span* span = isInRelay(call) ? currentThread().strands().ownSpan() : nullptr;
  LiveFrame frame = call;
  for (int left = kRelayDepth; span != nullptr && left > 0; --left, frame = frame.caller()) {
    if (frame.is(kHttpWorker, "respond")) {
      span->status = static_cast<std::uint32_t>(frame.variable("status").number());
    } else if (frame.is(kRoadRunnerWorker, "error")) {
      span->status = kServerError;
    }
  }
}

}  // namespace

void watchRoadRunner() noexcept {
  lookBefore<beforeRelayReads, 1>("fread");
  lookAfter<afterRelayReads, 1>("fread");
  lookBefore<beforeRelayReads, 2>("socket_recv");
  lookAfter<afterRelayReads, 2>("socket_recv");
  lookBefore<beforeRelayWrites, 1>("fwrite");
  lookBefore<beforeRelayWrites, 2>("socket_send");
  lookBefore<onQuery>("parse_str");
  lookBefore<onServerVariables>("microtime");
}

}  // namespace hotframe::php
