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
             {"--since", "TIME", "15m, 14:30, yesterday... (the last hour, or the whole file)"},
             {"--until", "TIME", "The end of the range, not included"},
             {"--service", "NAME", "Only this service"},
             {"--route", "ROUTE", "Only this route, or one method of it: \"POST /cart\""},
             {"--label", "KEY=VALUE", "Only samples with this label; may be repeated"},
             {"--time", "wall|cpu|blocked|runnable",
              "Only time in this state (wall, which is all)"},
             {"--focus", "REGEX", "Only stacks that have a matching function, file or package"},
             {"--ignore", "REGEX", "Drop stacks that have a matching function, file or package"},
             {"--estimate", "", "Answer sooner, from a part of a large range's stacks"}} +
         sourceOptions();
}

Options measuredOptions() {
  return Options{
             {"--measure", "NAME",
              "time, allocated, retained, or a file's sample type (time, or the file's default)"},
             ownOption()} +
         queryOptions();
}

Option ownOption() {
  return {"--own", "", "Fold libraries and the framework into the application's own frames"};
}

Option limitOption() { return {"-n,--limit", "ROWS", "How many rows, or 0 for all (20)"}; }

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
