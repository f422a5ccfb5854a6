#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "daemon/fleet/backoff.h"
#include "daemon/fleet/batch.h"
#include "daemon/net/address.h"
#include "daemon/text/errors.h"

namespace hotframe {
namespace {

RC_GTEST_PROP(ForwardedBatch, ComesBackAsItWasSent,
              (std::string host, std::int64_t sent, std::uint64_t lost,
               const std::vector<std::string>& segments)) {
  host.resize(std::min(host.size(), kMaxReportText));
  const ForwardedBatch batch{{.host = host, .sentMs = sent, .lostMs = lost}, segments};
  RC_ASSERT(decodeBatch(encodeBatch(batch)) == batch);
}

RC_GTEST_PROP(ForwardedBatch, IsReadOrRefusedWhenDamaged, (std::size_t at, char byte, bool cut)) {
  auto bytes = encodeBatch({{.host = "web1", .sentMs = 1}, {"one", "two"}});
  bytes[at % bytes.size()] = byte;
  bytes.resize(cut ? at % bytes.size() + 1 : bytes.size());
  try {
    RC_ASSERT(decodeBatch(bytes).report.host.size() < bytes.size());
  } catch (const UsageError& error) {
    RC_ASSERT(std::string_view(error.what()).starts_with("the body is not a batch"));
  }
}

TEST(ForwardedBatch, HasALimitOnItsSegments) {
  ForwardedBatch batch{{}, std::vector<std::string>(kMaxBatchSegments)};
  EXPECT_EQ(decodeBatch(encodeBatch(batch)).segments.size(), kMaxBatchSegments);
  batch.segments.emplace_back();
  EXPECT_THROW(decodeBatch(encodeBatch(batch)), UsageError);
}

RC_GTEST_PROP(Backoff, DoublesUpToItsLimitAndStartsOver, (std::uint32_t seed)) {
  Backoff backoff(seed);
  for (const int ceiling : {500, 1000, 2000, 4000, 8000, 10'000, 10'000}) {
    const auto wait = backoff.next().count();
    RC_ASSERT(ceiling / 2 <= wait && wait <= ceiling);
  }
  backoff.reset();
  RC_ASSERT(backoff.next() <= Backoff::kFirst);
}

TEST(Backoff, SpreadsHostsOut) {
  std::mt19937 seeds(1);
  std::set<std::chrono::milliseconds> waits;
  for (int host = 0; host < 200; ++host) {
    waits.insert(Backoff(static_cast<std::uint32_t>(seeds())).next());
  }
  EXPECT_GT(waits.size(), 100U);
}

TEST(Address, OnlyLiteralLoopbackCountsAsLoopback) {
  for (const char* text : {"127.0.0.1:1", "127.9.8.7", "[::1]:80", "LocalHost"}) {
    EXPECT_TRUE(isLoopback(parseHostPort(text).host)) << text;
  }
  for (const char* text : {":80", "0.0.0.0", "[::]", "127.0.0.1.example", "localhost.example"}) {
    EXPECT_FALSE(isLoopback(parseHostPort(text).host)) << text;
  }
}

TEST(Address, UrlsAreTakenApartOrRefused) {
  const auto url = parseUrl("HTTPS://[2001:DB8::1]:7071/profiles//");
  EXPECT_TRUE(url.tls);
  EXPECT_EQ(url.server.text(), "[2001:db8::1]:7071");
  EXPECT_EQ(url.path, "/profiles");
  EXPECT_EQ(parseUrl("http://10.0.0.1.example").server.host, "10.0.0.1.example");
  EXPECT_THROW(parseUrl("http://a:99999"), UsageError);
  for (const char* text : {"a:1", "ftp://a", "http://", "http://a:", "http://a:0", "http://a:65536",
                           "http://::1", "http://a b", "http://a/?b", "http://localhost@a"}) {
    EXPECT_THROW(parseUrl(text), UsageError) << text;
  }
}

}  // namespace
}  // namespace hotframe
