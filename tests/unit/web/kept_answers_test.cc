#include "daemon/web/file/kept_answers.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "daemon/net/server.h"
#include "daemon/web/file/contents.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

// Every list has one row, which leads on to the lines of its function.
HttpResponse oneRow(std::string_view /*endpoint*/, const Parameters& /*question*/) {
  return {200, R"({"partial":false,"rows":[{"name":"total","file":"Cart.php","line":3}]})"};
}

bool hasLines(const FileIndex& index) {
  return std::ranges::count(index.questions, "lines", &FileQuestion::endpoint) > 0;
}

TEST(KeptAnswers, PastTheTimeLimitHasTheViewsButFollowsNoLink) {
  for (const auto time : {0h, 1h}) {
    FileIndex index;
    KeptAnswers answers(oneRow, {}, {.time = time}, index);
    keepViews(answers, /*isOfDaemon=*/false);
    EXPECT_GT(std::ranges::count(index.questions, "flame", &FileQuestion::endpoint), 0);
    EXPECT_EQ(hasLines(index), time > 0h);
    EXPECT_EQ(index.limitsReached, std::vector<std::string>(time > 0h ? 0 : 1, "time"));
  }
}

TEST(KeptAnswers, KeepsARefusalButGivesUpWhenTheDaemonFails) {
  FileIndex index;
  const auto failing = [](std::string_view endpoint, const Parameters& /*question*/) {
    return errorResponse(endpoint == "lines" ? 404 : 503, "no");
  };
  KeptAnswers answers(failing, {}, {}, index);
  EXPECT_EQ(answers.keep("lines", {}), nullptr);
  EXPECT_TRUE(hasLines(index));
  EXPECT_THROW(answers.keep("top", {}), std::runtime_error);
}

}  // namespace
}  // namespace hotframe
