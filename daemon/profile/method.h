// A web request's method, as an attribute of its samples.
#pragma once

#include "daemon/profile/context.h"

namespace hotframe {

inline constexpr const char* kMethodLabel = "http.method";

// A client can make up methods, so all but the usual ones are "OTHER".
void setMethod(Context& context, std::string_view method);

// "POST /cart" gives "POST" and "/cart". The first is empty if the text names no method.
std::pair<std::string_view, std::string_view> splitMethod(std::string_view text);

// For a list that has no place for the method: "/cart" for GET, and otherwise "POST /cart".
std::string routeWithMethod(const Context& context);

}  // namespace hotframe
