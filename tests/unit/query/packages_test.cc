// Whose code a file is, and the sums by package against sums that are worked out sample by sample.
#include "daemon/profile/packages.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "daemon/query/code/package_sums.h"
#include "daemon/store/profile_source.h"

namespace hotframe {
namespace {

std::string packageIn(const std::string& path) {
  const Function function{"f", path};
  return std::string(packageKindOf(function)) + " " + std::string(packageOf(function)) +
         (isOwnCode(function) ? ", own" : "");
}

TEST(Packages, APathGivesTheSameAnswerUnderAnyRoot) {
  const std::map<std::string, std::string> expected{
      {"app/Http/Kernel.php", "application application, own"},
      {"src/myvendor/a/b/C.php", "application application, own"},
      {"resources/views/vendor/mail/html/a.blade.php", "application application, own"},
      {"var/cache/prod/twig/ab/abcd.php", "application application, own"},
      {"vendor/laravel/framework/src/A.php", "library laravel/framework"},
      {"vendor/composer/ClassLoader.php", "library composer"},
      {"vendor/autoload.php", "library composer"},
      {"vendor/acme/theme/wp-content/themes/a/b.php", "library acme/theme"},
      {"var/cache/prod/ContainerAb12/getA.php", "core generated"},
      {"wp-includes/class-wpdb.php", "core wordpress"},
      {"wp-signup.php", "core wordpress"},
      {"wp-settings.php", "core wordpress"},
      {"wp-content/plugins/seo/includes/a.php", "plugin seo, own"},
      {"wp-content/plugins/hello.php", "plugin hello.php, own"},
      {"wp-content/plugins/seo/vendor/acme/http/A.php", "plugin seo"},
      {"wp-content/themes/dark/functions.php", "theme dark, own"},
      {"web/modules/contrib/token/token.module", "module token, own"},
      {"web/core/lib/Drupal.php", "core drupal"},
      {"app/code/Acme/Shop/Model/A.php", "module Acme/Shop, own"},
      {"app/code/core/Mage/Cms/Model/Page.php", "core magento"},
  };
  for (const auto& [path, package] : expected) {
    EXPECT_EQ(packageIn(path), package) << path;
    EXPECT_EQ(packageIn("/srv/site/" + path), package) << path;
  }
  EXPECT_EQ(packageIn("/usr/share/php/Illuminate/Database/A.php"), "library Illuminate");
  EXPECT_EQ(packageIn("extensions/Cite/src/Cite.php"), "module Cite, own");
  EXPECT_EQ(packageIn("app/extensions/Cite/Cite.php"), "application application, own");
}

TEST(Packages, SumsAreThoseOfEachSampleByItself) {
  const std::vector<Function> functions{
      {"a", "index.php"},
      {"b", "wp-includes/b.php"},
      {"c", "wp-content/plugins/one/c.php"},
      {"d", "wp-content/plugins/one/vendor/x/y/d.php"},
      {"e", "wp-content/plugins/two/e.php"},
      {"f", "vendor/x/y/f.php"},
      {.name = "md5", .kind = FunctionKind::kInternal},
      {.name = "[sql] SELECT ?", .file = "db", .kind = FunctionKind::kMarker},
  };
  for (unsigned seed = 1; seed <= 20; ++seed) {
    std::mt19937 random(seed);
    Interner names;
    Records records;
    // Self, in libraries, in SQL, and total.
    std::map<std::string, std::array<std::int64_t, 4>> expected;
    for (int i = 0; i < 300; ++i) {
      const auto weight = static_cast<std::int64_t>(1 + random() % 100);
      StackId stack{};
      std::set<std::string> above;
      std::string running;
      std::string cause;
      bool inCall = false;
      for (auto depth = 1 + random() % 6; depth > 0; --depth) {
        const auto& function = functions[random() % (stack == StackId{} ? 2 : functions.size())];
        if (isProgram(function.kind)) {
          above.insert(running = packageOf(function));
          cause = isOwnCode(function) && stack != StackId{} ? running : cause;
        }
        inCall = callKindOf(function) || (inCall && !isProgram(function.kind));
        stack = names.intern(Frame{stack, names.intern(function)});
      }
      records.samples.push_back({{}, names.intern(Context{"s"}), stack, {}, {}, Amount(weight), 1});
      cause = cause.empty() ? running : cause;
      expected[running][0] += inCall ? 0 : weight;
      expected[cause][inCall ? 2 : 1] += inCall || cause != running ? weight : 0;
      for (const auto& package : above) {
        expected[package][3] += weight;
      }
    }

    PackageSums sums;
    ProfileSource({names.take(), std::move(records)}).project({}, sums);
    decltype(expected) found;
    for (const auto& row : sums.rows()) {
      if (row.total > Amount{}) {
        found[row.name] = {row.self.count(), row.inLibraries.count(), row.inCalls[0].count(),
                           row.total.count()};
      }
    }
    EXPECT_EQ(found, expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace hotframe
