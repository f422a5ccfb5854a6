#include "daemon/web/file/page_file.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include "daemon/query/catalog.h"
#include "daemon/query/host/answers.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"
#include "daemon/text/reader.h"
#include "daemon/text/timestamp.h"
#include "daemon/web/file/contents.h"
#include "daemon/web/page.h"

namespace hotframe {
namespace {

AskApi askerOf(const FileOrigin& origin, const Parameters& parameters,
               const std::function<bool()>& isAwaited) {
  // Nobody knows the zone of those who will read the file.
  const auto zone = parameters.get(kForPage).value_or("0");
  return [&origin, &isAwaited, zone](std::string_view endpoint, Parameters question) {
    question.add(std::string(kForPage), zone);
    const HttpRequest request{
        .method = "GET",
        .target = encodeTarget({fmt::format("{}{}", kApiPrefix, endpoint), std::move(question)}),
        .isAwaited = isAwaited};
    try {
      return origin.api(request).handler(request);
    } catch (const UsageError& error) {
      return errorResponse(400, error.what());
    } catch (const NotFoundError& error) {
      return errorResponse(404, error.what());
    }
  };
}

// All answers are about one range, however long it takes to ask for them.
Parameters fixedSelector(const AskApi& api, const Parameters& parameters, FileIndex& index) {
  Parameters selector;
  const auto setRange = [&] {
    for (const auto& [name, time] : {std::pair("since", index.since), {"until", index.until}}) {
      selector.remove(name);
      if (time) {
        selector.add(name, fmt::format("{:.0f}", *time));
      }
    }
  };
  const auto asked = parseSelector(parameters);
  index.since = parameters.has("since") ? std::optional(toUnixTime(asked.since)) : std::nullopt;
  index.until = parameters.has("until") ? std::optional(toUnixTime(asked.until)) : std::nullopt;
  setRange();
  if (index.source.empty()) {
    const auto response = api("range", selector);
    requireSuccess(response);
    const auto range = fromJson<RangeAnswer>(response.body);
    index.since = range.since;
    index.until = range.until;
    setRange();
  }
  for (const auto name : selectorAnd({"measure", "own"})) {
    if (name == "since" || name == "until") {
      continue;
    }
    for (const auto& value : parameters.all(name)) {
      selector.add(std::string(name), value);
      index.selector.push_back(fmt::format("{}={}", name, value));
    }
  }
  return selector;
}

// It throws if the selector is no good, which would give a file of refusals.
std::string onlyServiceIn(const AskApi& api, Parameters selector) {
  selector.add("by", "service");
  const auto response = api("top", selector);
  requireSuccess(response);
  const auto services = fromJson<TopAnswer>(response.body).rows;
  return services.size() == 1 ? services.front().name : "";
}

std::string keyOfOnlyRequest(const AskApi& api, const Parameters& parameters) {
  for (const auto name : selectorAnd({"measure"})) {
    if (parameters.has(name)) {
      throw UsageError(fmt::format("--request names one request: leave out --{}", name));
    }
  }
  const auto response = api("request", {{"id", parameters.get("request").value_or("")}});
  requireSuccess(response);
  return fromJson<TimelineAnswer>(response.body).request.key;
}

}  // namespace

bool asksForPageFile(const Parameters& parameters) {
  return absl::EqualsIgnoreCase(parameters.get("format").value_or(""), "html");
}

Download makePageFile(const FileOrigin& origin, const Parameters& parameters,
                      const std::function<bool()>& isAwaited, FileLimits limits) {
  const auto start = startOfPageFile();
  const auto api = askerOf(origin, parameters, isAwaited);
  FileIndex index{.source = origin.fileName,
                  .made = toUnixTime(currentSecond()),
                  .hasSourceText = origin.hasSourceText};
  Parameters selector;
  if (parameters.has("request")) {
    index.request = keyOfOnlyRequest(api, parameters);
    selector.add("own", isSwitchedOn(parameters, "own") ? "1" : "0");
  } else {
    selector = fixedSelector(api, parameters, index);
    index.onlyService = onlyServiceIn(api, selector);
  }
  KeptAnswers answers(api, selector, limits, index);
  if (index.request.empty()) {
    index.note = keepViews(answers, origin.fileName.empty());
  } else {
    keepOneRequest(answers, index.request);
  }

  Download file{{index.partial, index.note}, "", "text/html; charset=utf-8", "hotframe.html"};
  if (!index.limitsReached.empty()) {
    file.note = joinNotes(
        file.note,
        fmt::format("the file lacks some details, since it has reached its limit on {}: a shorter "
                    "range or one service has more of them",
                    fmt::join(index.limitsReached, " and ")));
  }
  file.bytes = fmt::format(
      "{}<script type=\"application/json\" id=\"index\">{}</script>\n"
      "<script type=\"application/json\" id=\"answers\">{}</script>\n</body>\n</html>\n",
      start, inertJson(toJson(std::move(index))), answers.json());
  return file;
}

}  // namespace hotframe
