// The answers that go into an exported page. They come from the API, as they would for the page.
#pragma once

#include <chrono>
#include <map>

#include "daemon/net/message.h"
#include "daemon/text/parameters.h"
#include "daemon/web/file/index.h"

namespace hotframe {

using AskApi = std::function<HttpResponse(std::string_view endpoint, const Parameters& question)>;

struct FileLimits {
  // Of the answers and their questions. The page itself fits in what this leaves of 10 MB.
  std::size_t bytes = 9'700'000;
  // No link is followed after this long.
  std::chrono::steady_clock::duration time = std::chrono::seconds(30);
};

// JSON that can stand inside a <script> element, whatever its strings hold.
std::string inertJson(std::string_view json);

// Throws the API's error as an exception of ours, unless the status is 200.
void requireSuccess(const HttpResponse& response);

class KeptAnswers {
 public:
  // Each question gets what it lacks of the selector.
  KeptAnswers(AskApi api, Parameters selector, FileLimits limits, FileIndex& index);

  // Returns the answer, or null if it is a refusal, which is kept too, or if it does not fit. A
  // parameter with an empty value counts as absent. Throws if the API fails in another way.
  const std::string* keep(std::string_view endpoint, const Parameters& question);

  // Asked before each link. Once it says no, the index tells why.
  bool mayGoOn();

  // The list that the index's questions point into.
  std::string json() const;

 private:
  struct Kept {
    const std::string* json = nullptr;
    std::uint32_t position = 0;
    bool isRefusal = false;
  };

  Parameters withSelector(std::string_view endpoint, Parameters question) const;
  std::optional<Kept> ask(std::string_view endpoint, const Parameters& question);
  bool takeRoom(std::size_t bytes);
  void noteLimit(const std::string& limit);

  const AskApi api_;
  const Parameters selector_;
  FileIndex& index_;
  std::size_t room_;
  bool followsLinks_ = false;
  const std::chrono::steady_clock::time_point deadline_;
  std::map<std::string, std::uint32_t> positions_;  // by an answer's text, so each is kept once
  // By endpoint and parameters. Without a value, it did not fit.
  std::map<std::pair<std::string, std::vector<std::string>>, std::optional<Kept>> asked_;
};

}  // namespace hotframe
