// Puts a kept request's errors and facts into its answers.
#pragma once

#include "daemon/profile/profile.h"
#include "daemon/query/answers.h"

namespace hotframe {

// The innermost frame of the application's own code.
std::optional<CodePlace> ownFrameOf(const Dictionary& dictionary, StackId stack);

// Its growth, and what it has failed of.
void addLeadingFacts(const Request& request, const Dictionary& dictionary, RequestRow& row);
// All the others.
void addFacts(const Request& request, const Dictionary& dictionary, TimelineAnswer& answer);

}  // namespace hotframe
