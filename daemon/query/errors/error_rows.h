// Adds up stacks that end in an error, by its class and place.
#pragma once

#include "daemon/query/answers.h"
#include "daemon/query/calls/call_source.h"

namespace hotframe {

// Its place is the innermost frame of PHP code beneath the marker.
ErrorPlace describeError(const Dictionary& dictionary, StackId stack);

// What stays of an error when a deploy moves lines, also those in the names of closures.
ErrorPlace withoutLines(ErrorPlace error);

// The most frequent first, and so are the routes of each.
std::vector<ErrorRow> countErrors(CallSource& source);

// "App\Declined at app/Pay.php:12"
std::string errorAndPlace(const ErrorPlace& error);

}  // namespace hotframe
