// How routes and paths are named.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "agent/core/context/app_root.h"
#include "agent/core/context/route_namer.h"
#include "proto/ring.h"
#include "tests/unit/agent/scratch_folder.h"

namespace hotframe::agent {
namespace {

std::string relative(const AppRoot& root, std::string_view text) {
  return ring::withoutRoot(root.prefix(), text);
}

namespace fs = std::filesystem;

TEST(RouteNamer, CollapsesWhatIdentifiesOneThing) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/", "/"},
      {"/users/42/posts/7?token=secret#top", "/users/{number}/posts/{number}"},
      {"/v2/order-1234.json", "/v2/order-{number}.json"},
      {"/f/3F2504E0-4F89-11d3-9A0C-0305E82C3301/x", "/f/{uuid}/x"},
      {"/c/da39a3ee5e6b4b0d3255bfef95601890afd80709", "/c/{hash}"},
      {"/app.3f2a9c1b.js", "/app.{hash}.js"},
      {"/reset/01ARZ3NDEKTSV4RRFFQ69G5FAV", "/reset/{hash}"},
      {"/feedback/defaced/internationalization", "/feedback/defaced/internationalization"},
      {"/a%20b/caf%C3%A9", "/a%20b/caf%C3%A9"},
      {"/cart;jsessionid=secret/items", "/cart/items"},
      {"http://user:secret@example.com/a/1", "/a/{number}"},
      {"http://user:secret@example.com?x=1", "/"}};
  for (const auto& [uri, route] : cases) {
    EXPECT_EQ(RouteNamer().name(uri).name, route);
  }
}

TEST(RouteNamer, KeepsSecretsAndPeopleOut) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/reset/Xk3vQ9-aLm2_Pz7RtY4w-Bn8cDe5", "/reset/{hash}"},
      {"/reset/Xk3vQ9%2DaLm2%5FPz7RtY4w/done", "/reset/{hash}/done"},
      {"/f/quarterly-report-for-the-board-Xk3vQ9aLm2Pz.pdf", "/f/{hash}.pdf"},
      {"/v/eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.SflKxwRJSMeKKF2QT4fw-Me_JV", "/v/{hash}"},
      {"/k/%8F%02%A1%FE", "/k/{hash}"},
      {"/k/" + std::string(300, 'o'), "/k/{hash}"},
      {"/users/ada.lovelace@example.com", "/users/{email}"},
      {"/to/ada.lovelace%40example.com/send", "/to/{email}/send"},
      {"/to/ada%2540example%2Ecom", "/to/{email}"},
      {"/users/ada/posts", "/users/{name}/posts"},
      {"/author/7-ada-lovelace/", "/author/{name}/"},
      {"/@ada/~bob", "/@{name}/~{name}"},
      {"/track/order123456", "/track/order{number}"},
      {"/?key=Xk3vQ9-aL/m2_Pz7+RtY4w", "/?key={hash}"},
      {"/?key=ada%40example.com", "/?key={email}"}};
  for (const auto& [uri, route] : cases) {
    EXPECT_EQ(RouteNamer("", "key").name(uri).name, route);
  }
}

TEST(RouteNamer, KeepsWhatReadsAsWords) {
  for (const std::string uri :
       {"/api/getUserProfileSettingsV2", "/oauth2authorizationcallback", "/downloadinvoicepdfv2",
        "/ListBucketsForS3Inventory", "/xmlrpc.php", "/wp-admin/admin-ajax.php", "/i18n/k8s/2fa",
        "/v1beta1/sha256/PDFExportV2", "/users/sign_in", "/users/me", "/admin/users/index.php",
        "/img/logo@2x.png", "/datenschutzerklaerung", "/wyszukiwarka", "/%D0%BC%D0%B8%D1%80",
        "/мир", "/?key=%2Fwp%2Fv2%2Fposts", "/?key="}) {
    EXPECT_EQ(RouteNamer("", "key").name(uri).name, uri);
  }
}

TEST(RouteNamer, NothingIsLeftOfRandomTokens) {
  const std::string digits = "0123456789";
  const std::string small = "abcdefghijklmnopqrstuvwxyz";
  const std::string capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const std::string base64 = digits + small + capitals + "-_";
  std::mt19937 random(1);
  for (const std::string& alphabet :
       {digits + "abcdef", digits + small, digits + capitals, base64}) {
    for (int tokens = 0; tokens < 2000; ++tokens) {
      std::string token(32, ' ');
      std::ranges::generate(token, [&] { return alphabet[random() % alphabet.size()]; });
      ASSERT_EQ(RouteNamer().name("/reset/" + token).name, "/reset/{hash}") << token;
    }
  }
}

TEST(RouteNamer, ALongRouteIsCutBetweenCharacters) {
  std::string path;
  while (path.size() < 300) {
    path += "/мир";
  }
  EXPECT_EQ(RouteNamer().name(path).name, path.substr(0, 255));
}

TEST(RouteNamer, TheFirstMatchingPatternWins) {
  const RouteNamer namer("/blog/new, /blog/{slug}, /img/{name}.png, /files/*", "");
  EXPECT_EQ(namer.name("/blog/new").name, "/blog/new");
  EXPECT_EQ(namer.name("/blog/hello/?x=1").name, "/blog/{slug}");
  EXPECT_EQ(namer.name("/blog/hello/5").name, "/blog/hello/{number}");
  EXPECT_EQ(namer.name("/blog/").name, "/blog/");
  EXPECT_EQ(namer.name("/img/cat.png").name, "/img/{name}.png");
  EXPECT_EQ(namer.name("/img/cat.gif").name, "/img/cat.gif");
  EXPECT_EQ(namer.name("/files/a/b/c").name, "/files/*");
}

TEST(RouteNamer, ChosenQueryKeysComeInTheirConfiguredOrder) {
  const RouteNamer namer("", "action,page");
  EXPECT_EQ(namer.name("/index.php?page=3&title=X&action=view&action=edit").name,
            "/index.php?action=edit&page={number}");
  EXPECT_EQ(namer.name("/index.php?reaction=1").name, "/index.php");
}

RC_GTEST_PROP(RouteNamer, OtherQueryValuesNeverReachTheRoute, ()) {
  const auto text = rc::gen::container<std::string>(rc::gen::elementOf(std::string("/a1-.%;{}:*")));
  const std::string path = "/" + *text;
  const RouteNamer namer("/a/{x}", "action");
  const std::string route = namer.name(path + "?other=" + *text + "&action=go&x" + *text).name;
  RC_ASSERT(route == namer.name(path + "?action=go").name);
  RC_ASSERT(route.size() <= 256U);
}

class AppRootTest : public testing::Test {
 protected:
  std::string file(const std::string& name) {
    const fs::path path = folder_.path() / name;
    fs::create_directories(path.parent_path());
    std::ofstream(path).put('\n');
    return path;
  }
  std::string link(const std::string& name, const std::string& target) {
    fs::create_directory_symlink(folder_.path() / target, folder_.path() / name);
    return folder_.path() / name;
  }

 private:
  ScratchFolder folder_;
};

TEST_F(AppRootTest, DefaultsToTheNearestComposerProject) {
  file("composer.json");
  file("shop/composer.json");
  const std::string script = file("shop/public/index.php");
  const AppRoot root = AppRoot::find("", script);
  EXPECT_EQ(root.release(), "shop");
  EXPECT_EQ(relative(root, script), "public/index.php");
  EXPECT_EQ(relative(root, "{closure:" + script + ":3}"), "{closure:public/index.php:3}");
  EXPECT_EQ(relative(root, "/mirror" + script), "/mirror" + script);

  file("shop/vendor/laravel/octane/composer.json");
  EXPECT_EQ(AppRoot::find("", file("shop/vendor/laravel/octane/bin/server")), root);

  const std::string neighbour = file("shopping/a.php");
  EXPECT_EQ(relative(root, neighbour), neighbour);
}

TEST_F(AppRootTest, WithoutARootPathsStayAsTheyAre) {
  const std::string script = file("a.php");
  for (const AppRoot& root : {AppRoot::find("", script), AppRoot::find(script + ".no", script)}) {
    EXPECT_EQ(root.release(), "");
    EXPECT_EQ(relative(root, script), script);
  }
}

TEST_F(AppRootTest, WithoutComposerItIsTheFolderOfARelease) {
  file("shop-2/index.php");
  file("apps/apple/x");
  link("current", "apps/apple");
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"releases/", "first", "tools/deep/run.php"},
      {"apps/", "banana", "lib/run.php"},
      {"", "r7", "index.php"},
      {"", "v1.4", "public/api/v1/index.php"},
      {"", "20240131T1200Z", "bin/run.php"},
      {"", "shop-3f2a9c1", "web/index.php"},
      {"", "shop-blue", "index.php"},
      {"", "shop-2", "wp-admin/admin-ajax.php"}};
  for (const auto& [above, release, script] : cases) {
    const std::string path = file((fs::path(above) / release / script).native());
    const AppRoot root = AppRoot::find("", path);
    EXPECT_EQ(root.release(), release);
    EXPECT_EQ(relative(root, path), script);
  }
  EXPECT_EQ(AppRoot::find("", file("user1/run.php")).release(), "");
}

TEST_F(AppRootTest, OtherwiseItIsTheFolderOfTheSite) {
  const fs::path site = fs::path(file("2024/blog/index.php")).parent_path();
  file("2024/blog/wp-admin/index.php");
  for (const char* script : {"index.php", "wp-admin/admin-ajax.php", "tools/deep/cron.php"}) {
    const std::string path = file((fs::path("2024/blog") / script).native());
    EXPECT_EQ(AppRoot::find("", path).release(), site.native());
    EXPECT_EQ(relative(AppRoot::find("", path), path), script);
  }
}

TEST_F(AppRootTest, AWorkerThatStillRunsTheOldReleaseIsFiledUnderIt) {
  const std::string before = file("releases/41/public/index.php");
  const std::string after = file("releases/42/public/index.php");
  const std::string current = link("current", "releases/42");
  EXPECT_EQ(AppRoot::find(current, after).release(), "42");
  EXPECT_EQ(AppRoot::find(current + "/", before).release(), "41");
  EXPECT_EQ(relative(AppRoot::find(current, before), before), "public/index.php");
  EXPECT_EQ(relative(AppRoot::find(current + "/public", before), before), "index.php");
  EXPECT_EQ(AppRoot::find(current, file("tools/run.php")).release(), "42");
}

TEST_F(AppRootTest, ANeighbourOfAPlainFolderIsNoRelease) {
  const fs::path configured = fs::path(file("shop/index.php")).parent_path();
  EXPECT_EQ(AppRoot::find(configured.native(), file("blog/index.php")).release(), "shop");
}

}  // namespace
}  // namespace hotframe::agent
