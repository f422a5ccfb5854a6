// The endpoints that answer from stored samples, for a daemon's store or any other source.
#pragma once

#include "daemon/net/server.h"
#include "daemon/net/target.h"
#include "daemon/store/source.h"

namespace hotframe {

struct FileOrigin;

struct StoredApi {
  const Source& source;
  // Of a daemon, whose questions are about the last hour unless they say otherwise. It brings the
  // source up to date.
  std::function<void()> flush;
};

// Where a daemon's range begins if the question does not say.
Second startOfHourBefore(Second end);

// The stored queries and "download". Throws NotFoundError for any other path, and UsageError.
Route routeStored(const StoredApi& api, const HttpRequest& request);

// For "download" with the format html, and nothing for any other request.
std::optional<Route> routePageFile(const FileOrigin& origin, const HttpRequest& request,
                                   const Target& target);

// Checks what every endpoint checks. Returns the refusal of a wrong method, and throws UsageError
// for a parameter that is not among `names`.
std::optional<HttpResponse> checkCall(const HttpRequest& request, const Target& target,
                                      std::string_view method,
                                      const std::vector<std::string_view>& names);

// An export as a file, with what is known about it in the headers.
HttpResponse downloadResponse(const Source& source, const Parameters& parameters,
                              const HttpRequest& request);

inline constexpr const char* kPartialHeader = "Hotframe-Partial";
inline constexpr const char* kNoteHeader = "Hotframe-Note";

}  // namespace hotframe
