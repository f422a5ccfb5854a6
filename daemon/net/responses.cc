#include <fmt/core.h>

#include "daemon/net/server.h"
#include "daemon/net/unavailable.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"

namespace hotframe {

Route answerWith(HttpResponse response) {
  return {Lane::kAtOnce, [response = std::move(response)](const HttpRequest&) { return response; }};
}

HttpResponse errorResponse(unsigned status, std::string_view message) {
  std::string escaped;
  for (const char c : printable(message)) {
    escaped += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  }
  return {status, fmt::format(R"({{"schema_version":1,"partial":false,"note":"","error":"{}"}}{})",
                              escaped, '\n')};
}

HttpResponse responseToException() {
  try {
    throw;
  } catch (const UsageError& error) {
    return errorResponse(400, error.what());
  } catch (const PermissionError& error) {
    return errorResponse(403, error.what());
  } catch (const NotFoundError& error) {
    return errorResponse(404, error.what());
  } catch (const UnavailableError& error) {
    return errorResponse(503, error.what());
  } catch (const std::bad_alloc&) {
    return errorResponse(503, "the daemon is out of memory: ask for less, or raise its limit");
  } catch (const std::exception& error) {
    return errorResponse(500, error.what());
  }
}

}  // namespace hotframe
