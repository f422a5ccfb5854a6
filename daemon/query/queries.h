// The queries about stored samples. The command and the HTTP API call the same functions: each
// takes a Source, and Parameters from a command line or a URL. Bad parameters throw UsageError.
#pragma once

#include "daemon/query/answers.h"
#include "daemon/query/code/answers.h"
#include "daemon/store/source.h"
#include "daemon/text/parameters.h"

namespace hotframe {

TopAnswer top(const Source& source, const Parameters& parameters);
LinesAnswer lines(const Source& source, const Parameters& parameters);
CallersAnswer callers(const Source& source, const Parameters& parameters);
TreeAnswer tree(const Source& source, const Parameters& parameters);
CallsAnswer calls(const Source& source, const Parameters& parameters);
ErrorsAnswer errors(const Source& source, const Parameters& parameters);
RoutesAnswer routes(const Source& source, const Parameters& parameters);
RequestsAnswer requests(const Source& source, const Parameters& parameters);
TimelineAnswer timeline(const Source& source, const Parameters& parameters);

}  // namespace hotframe
