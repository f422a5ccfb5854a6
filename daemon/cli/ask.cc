#include "daemon/cli/ask.h"

#include "daemon/cli/input.h"
#include "daemon/text/errors.h"

namespace hotframe {

Options sourceOptions() {
  return Options{{"-i,--input", "FILE", "Read a recording, a pprof file or folded stacks"}} +
         inputOptions() + daemonOptions();
}

Options queryOptions() {
  return Options{
             {"--since", "TIME",
              "The start of the range, such as 15m or 14:30 (default: the last hour, or the whole "
              "file)"},
             {"--until", "TIME", "The end of the range, which is not included (default: now)"},
             {"--service", "NAME", "Only this service"},
             {"--route", "ROUTE", "Only this route, or one method of it: \"POST /cart\""},
             {"--label", "KEY=VALUE", "Only samples with this label; may be repeated"},
             {"--time", "wall|cpu|blocked|runnable",
              "Only time in this state (default: wall, which is all three)"},
             {"--focus", "REGEX",
              "Only stacks with a matching function, file or package; may be repeated"},
             {"--ignore", "REGEX",
              "Drop stacks with a matching function, file or package; may be repeated"},
             {"--estimate", "", "Answer sooner about a long range, by reading only a part of it"}} +
         sourceOptions();
}

Options measuredOptions() {
  return Options{{"--measure", "NAME",
                  "What to add up: time, allocated, retained, errors, or a pprof file's sample "
                  "type (default: time)"},
                 ownOption()} +
         queryOptions();
}

Option ownOption() {
  return {"--own", "",
          "Show only your own code, and give it the time of the libraries that it calls"};
}

Option limitOption() {
  return {"-n,--limit", "ROWS", "How many rows to show, or 0 for all (default: 20)"};
}

std::unique_ptr<Source> openInput(const Parameters& parameters) {
  if (parameters.has("server")) {
    throw UsageError("-i and --server are two sources: give one");
  }
  return openFile(parameters.get("input").value_or(""), parameters);
}

const Source& inputOf(const Parameters& parameters) {
  static std::map<std::optional<std::string>, std::unique_ptr<Source>> opened;
  auto& source = opened[parameters.get("input")];
  if (!source) {
    source = openInput(parameters);
  }
  return *source;
}

}  // namespace hotframe
