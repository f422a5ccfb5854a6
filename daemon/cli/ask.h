// Puts a command's question to a recording or a daemon, and shows the answer. Both give the same
// JSON, and all that is shown comes from it.
#pragma once

#include "daemon/cli/daemon_client.h"
#include "daemon/cli/terminal.h"
#include "daemon/options/command.h"
#include "daemon/query/queries.h"

namespace hotframe {

struct DiffAnswer;
struct ProcessesAnswer;

Options sourceOptions();    // the daemon's and -i
Options queryOptions();     // those and the selector's
Options measuredOptions();  // those, --measure and --own
Option ownOption();
Option limitOption();

std::unique_ptr<Source> openInput(const Parameters& parameters);
// The same, opened once however often it is asked.
const Source& inputOf(const Parameters& parameters);

template <typename Query>
std::string ask(const char* endpoint, Query query, const Parameters& parameters) {
  return parameters.has("input") ? toJson(query(inputOf(parameters), parameters))
                                 : askDaemon("GET", endpoint, parameters);
}

template <typename T>
std::string whyPartial(const Parameters& parameters) {
  if (std::is_same_v<T, ProcessesAnswer>) {
    return "a process did not answer";
  }
  // Either side of a diff may be a file.
  return parameters.has("input") || std::is_same_v<T, DiffAnswer>
             ? "a part of the data could not be read"
             : "some data is missing or damaged, and \"hotframe status\" says why";
}

// Prints the JSON if that was asked for, and else calls `render`. Returns the exit status.
template <typename T, typename Render>
int show(const std::string& json, const Parameters& parameters, Render render) {
  const auto answer = fromJson<T>(json);
  if (parameters.has("json")) {
    print(json);
  } else {
    render(answer);
  }
  if (!answer.note.empty()) {
    warn(answer.note);
  }
  if (answer.partial) {
    warn("this answer is partial: " + whyPartial<T>(parameters));
  }
  return 0;
}

}  // namespace hotframe
