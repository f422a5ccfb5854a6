#include "daemon/web/file/kept_answers.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "daemon/profile/method.h"
#include "daemon/query/catalog.h"
#include "daemon/query/host/answers.h"

namespace hotframe {
namespace {

// With less room than this, few answers would fit, and asking for them is a waste.
constexpr std::size_t kLeastRoom = 20'000;

std::string errorIn(const HttpResponse& response) {
  return response.contentType.starts_with("application/json")
             ? fromJson<ErrorAnswer>(response.body).error
             : "";
}

// No view shows them, and the file is for other people.
std::string withoutAddresses(const std::string& hosts) {
  auto answer = fromJson<HostsAnswer>(hosts);
  for (auto& row : answer.rows) {
    row.address.clear();
  }
  return toJson(std::move(answer));
}

}  // namespace

// In JSON this character can only be inside a string.
std::string inertJson(std::string_view json) {
  return absl::StrReplaceAll({json.data(), json.size()}, {{"<", "\\u003c"}});
}

void requireSuccess(const HttpResponse& response) {
  if (response.status == 400) {
    throw UsageError(errorIn(response));
  }
  if (response.status == 404) {
    throw NotFoundError(errorIn(response));
  }
  if (response.status != 200) {
    throw std::runtime_error(
        fmt::format("a question failed with status {}: {}", response.status, errorIn(response)));
  }
}

KeptAnswers::KeptAnswers(AskApi api, Parameters selector, FileLimits limits, FileIndex& index)
    : api_(std::move(api)),
      selector_(std::move(selector)),
      index_(index),
      room_(limits.bytes),
      deadline_(std::chrono::steady_clock::now() + limits.time) {}

const std::string* KeptAnswers::keep(std::string_view endpoint, const Parameters& question) {
  Parameters given;
  FileQuestion entry{std::string(endpoint)};
  for (const auto& [name, value] : question.entries()) {
    if (!value.empty() && (name != "service" || value != index_.onlyService)) {
      given.add(name, value);
      entry.parameters.push_back(fmt::format("{}={}", name, value));
    }
  }
  std::ranges::sort(entry.parameters);
  const auto [at, isNew] = asked_.try_emplace({entry.endpoint, entry.parameters});
  auto& kept = at->second;
  if (isNew) {
    kept = ask(endpoint, withSelector(endpoint, given));
    if (kept && takeRoom(inertJson(toJson(FileIndex{.questions = {entry}})).size())) {
      entry.answer = kept->position;
      index_.questions.push_back(std::move(entry));
    }
  }
  return kept && !kept->isRefusal ? kept->json : nullptr;
}

Parameters KeptAnswers::withSelector(std::string_view endpoint, Parameters question) const {
  const auto& queries = storedQueries();
  const auto query = std::ranges::find(queries, endpoint, &StoredQuery::name);
  // A link to a route must not bring in its other methods.
  if (!splitMethod(selector_.get("route").value_or("")).first.empty()) {
    question.remove("route");
  }
  const auto own = question;
  for (const auto& [name, value] : selector_.entries()) {
    // A thread's state narrows only time.
    const bool isDecided = name != "label" && own.has(name == "time" ? "measure" : name);
    if (!isDecided && query != queries.end() && std::ranges::count(query->parameters, name) > 0) {
      question.add(name, value);
    }
  }
  return question;
}

std::optional<KeptAnswers::Kept> KeptAnswers::ask(std::string_view endpoint,
                                                  const Parameters& question) {
  const auto response = api_(endpoint, question);
  // A link whose answer is too large for the daemon shows that message, as it would in the page.
  const bool isRefusal = (response.status == 400 || response.status == 404 ||
                          (response.status == 503 && followsLinks_)) &&
                         !errorIn(response).empty();
  if (!isRefusal) {
    requireSuccess(response);
  }
  auto json = inertJson(endpoint == "hosts" && !isRefusal ? withoutAddresses(response.body)
                                                          : response.body);
  if (!positions_.contains(json) && !takeRoom(json.size() + 1)) {
    return std::nullopt;
  }
  // Only the start of an answer is searched, since it may be large and these members come first.
  index_.partial |=
      std::string_view(json).substr(0, 50).find(R"("partial":true)") != std::string::npos;
  const auto at = positions_.try_emplace(std::move(json), positions_.size()).first;
  return Kept{&at->first, at->second, isRefusal};
}

bool KeptAnswers::takeRoom(std::size_t bytes) {
  if (bytes > room_) {
    noteLimit("size");
    return false;
  }
  room_ -= bytes;
  return true;
}

bool KeptAnswers::mayGoOn() {
  followsLinks_ = true;
  const bool isLate = std::chrono::steady_clock::now() >= deadline_;
  if (isLate || room_ < kLeastRoom) {
    noteLimit(isLate ? "time" : "size");
    return false;
  }
  return true;
}

void KeptAnswers::noteLimit(const std::string& limit) {
  if (std::ranges::count(index_.limitsReached, limit) == 0) {
    index_.limitsReached.push_back(limit);
  }
}

std::string KeptAnswers::json() const {
  std::vector<std::string_view> inOrder(positions_.size());
  for (const auto& [text, position] : positions_) {
    inOrder[position] = text;
  }
  return fmt::format("[{}]", fmt::join(inOrder, ","));
}

}  // namespace hotframe
